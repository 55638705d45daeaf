package io.phaseloop.internal.timeline;

import java.math.BigDecimal;
import java.math.MathContext;

/**
 * Escapes names for JSON and XML. A character that a format cannot hold, or that would rearrange
 * the text around it, is spelled out as in Java source.
 */
final class Text {
  private Text() {}

  /** A JSON string with its quotes. Strict parsers refuse a lone surrogate even when escaped. */
  static String json(String text) {
    StringBuilder out = new StringBuilder("\"");
    for (int point : text.codePoints().toArray()) {
      if (point == '"' || point == '\\') {
        out.append('\\').append((char) point);
      } else if (isLoneSurrogate(point)) {
        out.append('\\').append(spelled(point));
      } else if (isUnprintable(point)) {
        out.append(spelled(point));
      } else {
        out.appendCodePoint(point);
      }
    }
    return out.append('"').toString();
  }

  /** The content of an XML element. */
  static String xml(String text) {
    return printable(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;");
  }

  static String printable(String text) {
    StringBuilder out = new StringBuilder();
    for (int point : text.codePoints().toArray()) {
      out.append(isUnprintable(point) ? spelled(point) : Character.toString(point));
    }
    return out.toString();
  }

  /** Such as {@code 1.25 ms}. */
  static String duration(long nanos) {
    return time(BigDecimal.valueOf(nanos).round(new MathContext(3)).longValue(), nanos);
  }

  /** An exact time, in the unit that suits another. */
  static String time(long nanos, long likeNanos) {
    int scale = likeNanos >= 1_000_000_000 ? 9 : likeNanos >= 1_000_000 ? 6 : 3;
    return BigDecimal.valueOf(nanos, scale).stripTrailingZeros().toPlainString()
        + (scale == 9 ? " s" : scale == 6 ? " ms" : " µs");
  }

  private static boolean isLoneSurrogate(int point) {
    return Character.getType(point) == Character.SURROGATE;
  }

  private static boolean isUnprintable(int point) {
    boolean setsLineOrDirection =
        (point >= 0x2028 && point <= 0x202E) || (point >= 0x2066 && point <= 0x2069);
    return Character.isISOControl(point)
        || isLoneSurrogate(point)
        || setsLineOrDirection
        || point == 0xFFFE
        || point == 0xFFFF;
  }

  private static String spelled(int point) {
    return "\\u%04x".formatted(point);
  }
}
