package io.phaseloop.internal.timeline;

/**
 * SVG elements in the making. All text passes through {@link Text#xml}, and none is an attribute.
 */
final class Svg {
  static final String DARK = "#1f2328";
  static final String FAINT = "#59636e";
  static final String BOLD = " font-weight=\"bold\"";
  static final String RIGHT = " text-anchor=\"end\"";
  static final String CENTRED = " text-anchor=\"middle\"";

  private final StringBuilder out = new StringBuilder();

  void box(double x, double y, double width, double height, String fill) {
    rect(x, y, width, height, fill).append("/>\n");
  }

  /** A box with an edge, and a text that shows under the pointer. */
  void box(double x, double y, double width, double height, String fill, String edge, String tip) {
    rect(x, y, width, height, fill).append(" rx=\"2\" stroke=\"").append(edge).append("\"><title>");
    out.append(Text.xml(tip)).append("</title></rect>\n");
  }

  void text(double x, double y, String colour, String attributes, String text) {
    out.append("<text x=\"").append(number(x)).append("\" y=\"").append(number(y));
    out.append("\" fill=\"").append(colour).append('"').append(attributes).append('>');
    out.append(Text.xml(text)).append("</text>\n");
  }

  void path(CharSequence outline, String attributes) {
    out.append("<path d=\"").append(outline).append('"').append(attributes).append("/>\n");
  }

  /** A dashed arrow that goes up or down. */
  void arrow(double fromX, double fromY, double toX, double toY) {
    double sign = Math.signum(toY - fromY);
    double bendY = toY - 13 * sign;
    path(
        "M%s %sV%sH%sV%s"
            .formatted(
                number(fromX), number(fromY), number(bendY), number(toX), number(toY - sign)),
        " fill=\"none\" stroke=\"" + DARK + "\" stroke-dasharray=\"3 2\"");
    path(
        "M%s %sl-4 %sh8z".formatted(number(toX), number(toY), number(-7 * sign)),
        " fill=\"" + DARK + "\"");
  }

  /** As much of a text as fits a width, by a generous guess at the font; perhaps nothing. */
  static String fit(String text, double width) {
    int[] points = Text.printable(text).codePoints().toArray();
    double used = 0;
    int fitting = 0;
    while (fitting < points.length && (used += widthOf(points[fitting])) <= width) {
      fitting++;
    }
    if (fitting == points.length) {
      return text;
    }
    return fitting < 5 ? "" : new String(points, 0, fitting - 2) + "…";
  }

  static String number(double value) {
    long tenths = Math.round(value * 10);
    return tenths % 10 == 0 ? Long.toString(tenths / 10) : Double.toString((double) tenths / 10);
  }

  @Override
  public String toString() {
    return out.toString();
  }

  private static double widthOf(int point) {
    if (point >= 0x1100 || "mwMW".indexOf(point) >= 0) {
      return 12;
    }
    return " .:fijlrtI".indexOf(point) >= 0 ? 4.2 : Character.isUpperCase(point) ? 9 : 7.2;
  }

  private StringBuilder rect(double x, double y, double width, double height, String fill) {
    out.append("<rect x=\"").append(number(x)).append("\" y=\"").append(number(y));
    out.append("\" width=\"").append(number(width)).append("\" height=\"").append(number(height));
    return out.append("\" fill=\"").append(fill).append('"');
  }
}
