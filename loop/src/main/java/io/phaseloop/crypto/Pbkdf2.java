package io.phaseloop.crypto;

import io.phaseloop.AbortSignal;
import java.nio.ByteBuffer;
import javax.crypto.Mac;
import javax.crypto.ShortBufferException;
import org.jspecify.annotations.Nullable;

/**
 * RFC 8018's iteration over the JDK's HMAC. The JDK's own PBKDF2 takes the password as characters,
 * so it cannot take every sequence of bytes, and it refuses an empty salt.
 */
final class Pbkdf2 {
  private static final int ITERATIONS_PER_CHECK = 1024;

  private Pbkdf2() {}

  static byte[] derive(
      Mac keyed, byte[] salt, int iterations, int length, @Nullable AbortSignal signal)
      throws ShortBufferException {
    byte[] key = new byte[length];
    byte[] round = new byte[keyed.getMacLength()];
    for (int offset = 0, block = 1; offset < length; block++) {
      int wanted = Math.min(round.length, length - offset);
      keyed.update(salt);
      keyed.update(ByteBuffer.allocate(Integer.BYTES).putInt(block).array());
      for (int i = 0; i < iterations; i++) {
        if (signal != null && i % ITERATIONS_PER_CHECK == 0) {
          signal.throwIfAborted();
        }
        if (i > 0) {
          keyed.update(round);
        }
        keyed.doFinal(round, 0);
        for (int at = 0; at < wanted; at++) {
          key[offset + at] ^= round[at];
        }
      }
      offset += wanted;
    }
    return key;
  }
}
