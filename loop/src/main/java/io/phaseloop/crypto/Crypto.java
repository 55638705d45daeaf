package io.phaseloop.crypto;

import static java.util.Objects.requireNonNull;

import io.phaseloop.Lane;
import io.phaseloop.Promise;
import io.phaseloop.WorkerPool;
import javax.crypto.Mac;

/** The JDK's digests and key derivation, computed in the CPU lane of the calling loop's pool. */
public final class Crypto {
  private Crypto() {}

  /** Derives a key of {@code length} bytes with PBKDF2 over the HMAC of the named digest. */
  public static Promise<byte[]> pbkdf2(
      byte[] password, byte[] salt, int iterations, int length, String algorithm) {
    Lane lane = WorkerPool.current("Crypto.pbkdf2").cpu();
    byte[] ownSalt = requireNonNull(salt, "salt must not be null").clone();
    checkAtLeast(1, "iterations", iterations);
    checkAtLeast(0, "length", length);
    Mac keyed = Algorithms.hmac(algorithm, requireNonNull(password, "password must not be null"));
    return lane.submit(() -> Pbkdf2.derive(keyed, ownSalt, iterations, length));
  }

  private static void checkAtLeast(int least, String name, int value) {
    if (value < least) {
      throw new IllegalArgumentException(name + " must be at least " + least + ", not " + value);
    }
  }
}
