package io.phaseloop.internal.timeline;

/** Places a recording's times in the picture. */
record Axis(long fromNanos, long toNanos) {
  static final int LEFT = 160;
  static final int WIDTH = 820;

  private static final int MOST_MARKS = 10;

  double x(long nanos) {
    return LEFT + (double) (nanos - fromNanos) * WIDTH / (double) Math.max(toNanos - fromNanos, 1);
  }

  /** Draws the scale with its line at one height, and a grid from there down to another. */
  void draw(Svg svg, int top, int bottom) {
    long stepNanos = stepNanos();
    StringBuilder grid = new StringBuilder();
    long firstNanos = (fromNanos + stepNanos - 1) / stepNanos * stepNanos;
    for (long nanos = firstNanos; nanos <= toNanos; nanos += stepNanos) {
      svg.text(x(nanos), top - 8, Svg.FAINT, Svg.CENTRED, Text.time(nanos, toNanos));
      grid.append("M").append(Svg.number(x(nanos))).append(" " + (top - 4) + "V" + bottom);
    }
    svg.path(grid, " stroke=\"#e3e6ea\"");
    svg.path("M" + LEFT + " " + top + "h" + WIDTH, " stroke=\"" + Svg.FAINT + "\"");
    svg.text(LEFT - 36, top - 8, Svg.FAINT, Svg.RIGHT, "time →");
  }

  /** One, two or five times a power of ten. */
  private long stepNanos() {
    long leastNanos = (toNanos - fromNanos) / MOST_MARKS;
    long power = 1;
    while (5 * power < leastNanos) {
      power *= 10;
    }
    return power >= leastNanos ? power : 2 * power >= leastNanos ? 2 * power : 5 * power;
  }
}
