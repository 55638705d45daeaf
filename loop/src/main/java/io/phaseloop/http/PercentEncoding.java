package io.phaseloop.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.phaseloop.internal.util.Utf8;
import java.nio.ByteBuffer;
import java.util.HexFormat;

/** The URL standard's sets of characters to escape, and its decoding, which refuses nothing. */
enum PercentEncoding {
  FRAGMENT(" \"<>`"),
  QUERY(" \"#<>'"),
  PATH(" \"#<>?^`{}"),
  /** The space is left to the caller, who writes it as a plus. */
  FORM("!\"#$%&'()+,/:;<=>?@[\\]^`{|}~");

  private static final HexFormat HEX = HexFormat.of().withUpperCase();

  /** What is escaped besides control characters and everything outside ASCII. */
  private final String escaped;

  PercentEncoding(String escaped) {
    this.escaped = escaped;
  }

  String encode(String text) {
    int plain = 0;
    while (plain < text.length() && keeps(text.charAt(plain))) {
      plain++;
    }
    if (plain == text.length()) {
      return text;
    }
    StringBuilder out = new StringBuilder();
    for (ByteBuffer bytes = Utf8.encode(text); bytes.hasRemaining(); ) {
      byte next = bytes.get();
      if (keeps(next)) {
        out.append((char) next);
      } else {
        HEX.toHexDigits(out.append('%'), next);
      }
    }
    return out.toString();
  }

  /** Escapes the bytes outside ASCII in a line of a message, where each is one character. */
  static String ofRawBytes(String latin1) {
    StringBuilder out = new StringBuilder(latin1.length());
    for (int i = 0; i < latin1.length(); i++) {
      char next = latin1.charAt(i);
      if (next < 0x80) {
        out.append(next);
      } else {
        HEX.toHexDigits(out.append('%'), (byte) next);
      }
    }
    return out.toString();
  }

  /** A percent sign without two hex digits stays, and bytes that are not UTF-8 become U+FFFD. */
  static String decode(String text) {
    ByteBuffer in = Utf8.encode(text);
    byte[] out = new byte[in.remaining()];
    int size = 0;
    while (in.hasRemaining()) {
      int next = in.get();
      if (next == '%'
          && in.remaining() >= 2
          && HexFormat.isHexDigit(in.get(in.position()) & 0xFF)
          && HexFormat.isHexDigit(in.get(in.position() + 1) & 0xFF)) {
        next = 16 * HexFormat.fromHexDigit(in.get()) + HexFormat.fromHexDigit(in.get());
      }
      // For an encoded surrogate the JDK gives one U+FFFD, and the standard one for each byte.
      if (size > 0 && out[size - 1] == (byte) 0xED && (next & 0xE0) == 0xA0) {
        out[size - 1] = (byte) 0xFF;
      }
      out[size++] = (byte) next;
    }
    return new String(out, 0, size, UTF_8);
  }

  private boolean keeps(int character) {
    return character >= ' ' && character < 0x7F && escaped.indexOf(character) < 0;
  }
}
