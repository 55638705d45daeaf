package io.phaseloop.samples.overload;

import static io.phaseloop.samples.overload.OverloadDemo.CAPACITY;

import io.phaseloop.samples.overload.OpenLoopClient.Result;
import io.phaseloop.samples.overload.OverloadDemo.Point;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/** Good replies against offered load, as SVG. */
final class GoodputChart {
  private static final int LEFT = 70;
  private static final int RIGHT = 690;
  private static final int TOP = 70;
  private static final int BOTTOM = 340;
  private static final int MOST_GOOD = CAPACITY * 6 / 5;
  private static final String INK = "#333";

  private final StringBuilder svg = new StringBuilder();
  private final List<Point> points;
  private final int mostOffered;

  private GoodputChart(List<Point> points) {
    this.points = points;
    this.mostOffered = points.get(points.size() - 1).offered();
  }

  /** The points are in the order of their loads. */
  static String of(List<Point> points) {
    GoodputChart chart = new GoodputChart(points);
    chart.axes();
    chart.curve(Point::plain, "#d55e00", "Without shedding", 0);
    chart.curve(Point::shedding, "#0072b2", "phaseloop.overload.max-delay=100ms", 1);
    return """
        <svg xmlns="http://www.w3.org/2000/svg" width="720" height="400" viewBox="0 0 720 400" \
        font-family="sans-serif" font-size="13">
        <title>Good replies against offered load</title>
        <rect width="720" height="400" fill="#fff"/>
        %s</svg>
        """
        .formatted(chart.svg);
  }

  private void axes() {
    add(
        "<text x=\"20\" y=\"28\" font-size=\"17\" font-weight=\"bold\" fill=\"%s\">%s</text>",
        INK, "Good replies against offered load");
    text(20, 52, "start", INK, "200s that came within a second, per second");
    for (int good = 0; good <= CAPACITY; good += CAPACITY / 4) {
      String style =
          good == CAPACITY ? "stroke=\"#777\" stroke-dasharray=\"5 4\"" : "stroke=\"#ddd\"";
      add("<path d=\"M%d %.1fH%d\" %s/>", LEFT, y(good), RIGHT, style);
      text(LEFT - 10, y(good) + 4, "end", INK, String.valueOf(good));
    }
    text(LEFT + 4, y(CAPACITY) - 7, "start", "#666", "Capacity");
    for (int offered = 0; offered <= mostOffered; offered += CAPACITY) {
      text(x(offered), BOTTOM + 22, "middle", INK, String.valueOf(offered));
    }
    text((LEFT + RIGHT) / 2.0, BOTTOM + 46, "middle", INK, "Requests offered a second");
  }

  private void curve(Function<Point, Result> run, String colour, String label, int place) {
    StringBuilder line = new StringBuilder("M" + LEFT + " " + BOTTOM);
    for (Point point : points) {
      double y = y(run.apply(point).goodPerSecond());
      line.append(String.format(Locale.ROOT, "L%.1f %.1f", x(point.offered()), y));
      add("<circle cx=\"%.1f\" cy=\"%.1f\" r=\"4\" fill=\"%s\"/>", x(point.offered()), y, colour);
    }
    add("<path d=\"%s\" fill=\"none\" stroke=\"%s\" stroke-width=\"2.5\"/>", line, colour);
    int keyY = 26 + 22 * place;
    add("<path d=\"M400 %dh24\" stroke=\"%s\" stroke-width=\"2.5\"/>", keyY - 4, colour);
    text(432, keyY, "start", INK, label);
  }

  private void text(double x, double y, String anchor, String colour, String text) {
    add(
        "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\" fill=\"%s\">%s</text>",
        x, y, anchor, colour, text);
  }

  @SuppressWarnings("AnnotateFormatMethod") // The samples do not depend on its annotation.
  private void add(String element, Object... values) {
    svg.append(String.format(Locale.ROOT, element, values)).append('\n');
  }

  private double x(int offered) {
    return LEFT + (RIGHT - LEFT) * (double) offered / mostOffered;
  }

  private static double y(double good) {
    return BOTTOM - (BOTTOM - TOP) * Math.min(good / MOST_GOOD, 1);
  }
}
