package io.phaseloop.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import io.netty.handler.codec.http.HttpHeaderValidationUtil;
import io.netty.util.AsciiString;
import java.util.Arrays;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** One header or trailer of a response, checked and encoded. Immutable. */
final class Field {
  // The names that mean something to the server, as bits.
  static final int LENGTH = 1;
  static final int CODING = 2;
  static final int CONNECTION = 4;
  static final int KEEP_ALIVE = 8;
  static final int DATE = 16;
  static final int TRAILER = 32;
  static final int FRAMING = LENGTH | CODING;

  /** With {@link #CONNECTION}: its value says to close. */
  static final int CLOSE = 64;

  /** Any number with this many digits fits a {@code long}. */
  private static final int MOST_LENGTH_DIGITS = 18;

  final String name;
  final String value;
  final int kind;
  final byte[] line;

  /** The last field of each name, since most responses repeat it. The loop's thread owns it. */
  static final class Cache {
    private static final int SLOTS = 128;

    private final @Nullable Field[] fields = new Field[SLOTS];

    Field of(String name, String value) {
      requireNonNull(name, "name must not be null");
      requireNonNull(value, "value must not be null");
      int slot = name.hashCode() & (SLOTS - 1);
      Field last = fields[slot];
      boolean sameName = last != null && last.name.equals(name);
      if (last != null && sameName && last.value.equals(value)) {
        return last;
      }
      Field made = new Field(name, value, last != null && sameName ? last.kind : kindOf(name));
      fields[slot] = made;
      return made;
    }
  }

  private Field(String name, String value, int kindOfName) {
    checkText(name, value);
    if (kindOfName == LENGTH && !isLength(value)) {
      throw new IllegalArgumentException("Content-Length must be a number, not \"" + value + '"');
    }
    if (kindOfName == CODING && !value.equalsIgnoreCase("chunked")) {
      throw new IllegalArgumentException(
          "Transfer-Encoding can only be chunked, not \"" + value + "\". Use Content-Encoding");
    }
    boolean closes =
        (kindOfName & CONNECTION) != 0
            && Arrays.stream(value.split(",", -1))
                .anyMatch(v -> v.trim().equalsIgnoreCase("close"));
    this.name = name;
    this.value = value;
    this.kind = (kindOfName & ~CLOSE) | (closes ? CLOSE : 0);
    this.line = (name + ": " + value + "\r\n").getBytes(ISO_8859_1);
  }

  /** Refuses what would not stay text on one line of a head. */
  static void checkText(String name, String text) {
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if ((c < ' ' && c != '\t') || c == 0x7f || c > 0xff) {
        throw new IllegalArgumentException(
            ("The value of %s has U+%04X at index %d. It must be Latin-1 with no line break or"
                    + " other control character: encode it first")
                .formatted(name, (int) c, i));
      }
    }
  }

  /** The bit of this header name, or 0. It throws if the name is no HTTP token. */
  private static int kindOf(String name) {
    if (name.isEmpty()) {
      throw new IllegalArgumentException("A header name must not be empty");
    }
    // A character outside Latin-1 becomes a question mark, which no token has.
    int bad = HttpHeaderValidationUtil.validateToken(new AsciiString(name.getBytes(ISO_8859_1)));
    if (bad >= 0) {
      throw new IllegalArgumentException(
          "A header name must be an HTTP token, but has U+%04X after \"%s\""
              .formatted((int) name.charAt(bad), name.substring(0, bad)));
    }
    return switch (name.toLowerCase(Locale.ROOT)) {
      case "content-length" -> LENGTH;
      case "transfer-encoding" -> CODING;
      case "connection" -> CONNECTION;
      case "keep-alive" -> KEEP_ALIVE;
      case "date" -> DATE;
      case "trailer" -> TRAILER;
      default -> 0;
    };
  }

  private static boolean isLength(String value) {
    boolean digits = !value.isEmpty() && value.length() <= MOST_LENGTH_DIGITS;
    for (int i = 0; i < value.length(); i++) {
      digits &= value.charAt(i) >= '0' && value.charAt(i) <= '9';
    }
    return digits;
  }
}
