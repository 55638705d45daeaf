package io.phaseloop.internal.util;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;

/** Encodes users' text. */
public final class Utf8 {
  private Utf8() {}

  /**
   * As in Node, half a surrogate pair becomes U+FFFD. The JDK alone would give a question mark,
   * which nobody can tell from a real one.
   */
  public static ByteBuffer encode(String text) {
    requireNonNull(text, "text must not be null");
    char[] mended = null;
    for (int i = 0; i < text.length(); i++) {
      if (Character.isSurrogate(text.charAt(i)) && !isHalfOfPair(text, i)) {
        mended = mended == null ? text.toCharArray() : mended;
        mended[i] = '\uFFFD';
      }
    }
    return ByteBuffer.wrap((mended == null ? text : new String(mended)).getBytes(UTF_8));
  }

  private static boolean isHalfOfPair(String text, int index) {
    return Character.isSupplementaryCodePoint(text.codePointAt(index))
        || Character.isSupplementaryCodePoint(text.codePointBefore(index + 1));
  }
}
