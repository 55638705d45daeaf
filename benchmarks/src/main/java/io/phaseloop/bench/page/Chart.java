package io.phaseloop.bench.page;

import io.phaseloop.bench.RatioTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.web.util.HtmlUtils;

/**
 * Draws the ratios of the page's charted tables as an SVG picture, in the page's order. A row's
 * solid bar ends at its lowest ratio, and its pale bar at its highest.
 */
final class Chart {
  private static final Pattern RATIO = Pattern.compile("([0-9.]+)x( .*)?");

  /** These columns compare stock with itself, so their ratios are not phaseloop's. */
  private static final Set<String> STOCK_SET_UPS = Set.of("Control", "Tuned");

  private static final int WIDTH = 960;
  private static final int TOP = 70;
  private static final int ROW_HEIGHT = 16;
  private static final int LABELS_END = 360;
  private static final int EVEN_AT = 460;
  private static final int PER_DOUBLING = 44;
  private static final double LEAST = 0.25;
  private static final double MOST = 32;

  private final StringBuilder rows = new StringBuilder();
  private int y = TOP;

  private Chart() {}

  static String of(Page page) {
    Chart chart = new Chart();
    String heading = "";
    for (PublishedTable published : page.published()) {
      Table table = published.table();
      if (published.charted()) {
        if (!table.heading.equals(heading)) {
          heading = table.heading;
          chart.addHeading(heading);
        }
        table.rows.values().forEach(lines -> chart.addRow(table.columns, lines.get(0)));
      }
    }
    return chart.picture();
  }

  static boolean isRatio(String cell) {
    return RATIO.matcher(cell).matches();
  }

  private void addHeading(String heading) {
    y += ROW_HEIGHT / 2;
    rows.append(text(LABELS_END, y + 10, "text-anchor='end' font-weight='bold'", heading));
    y += ROW_HEIGHT;
  }

  private void addRow(List<String> columns, List<String> cells) {
    List<String> figures = new ArrayList<>();
    double lowest = Double.POSITIVE_INFINITY;
    double highest = 0;
    for (int i = 1; i < columns.size(); i++) {
      Matcher ratio = RATIO.matcher(cells.get(i));
      if (ratio.matches() && !STOCK_SET_UPS.contains(columns.get(i))) {
        figures.add(ratio.group(1) + "x " + columns.get(i));
        lowest = Math.min(lowest, Double.parseDouble(ratio.group(1)));
        highest = Math.max(highest, Double.parseDouble(ratio.group(1)));
      }
    }
    if (figures.isEmpty()) {
      return;
    }
    addBar(highest, 0.3);
    addBar(lowest, 1);
    rows.append(text(LABELS_END, y + 10, "text-anchor='end'", cells.get(0)));
    rows.append(text(Math.max(x(highest), EVEN_AT) + 5, y + 10, "", String.join(", ", figures)));
    y += ROW_HEIGHT;
  }

  private void addBar(double ratio, double opacity) {
    rows.append(
        String.format(
            Locale.ROOT,
            "<rect x='%d' y='%d' width='%d' height='12' fill='%s' opacity='%s'/>\n",
            Math.min(x(ratio), EVEN_AT),
            y,
            Math.max(1, Math.abs(x(ratio) - EVEN_AT)),
            ratio < 1 ? "#d55e00" : "#0072b2",
            opacity));
  }

  private String picture() {
    String centred = "text-anchor='middle'";
    StringBuilder svg =
        new StringBuilder("<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 ")
            .append(WIDTH + " " + (y + ROW_HEIGHT))
            .append("' font-family='sans-serif' font-size='11'>\n")
            .append("<rect width='100%' height='100%' fill='white'/>\n")
            .append(text(WIDTH / 2, 22, centred + " font-size='15'", "How many times as fast"))
            .append(
                text(
                    WIDTH / 2,
                    40,
                    centred,
                    "Services against stock, the rest against the peers named."
                        + " Solid: the row's lowest ratio. Pale: its highest."));
    for (double ratio = LEAST; ratio <= MOST; ratio *= 2) {
      svg.append("<path d='M" + x(ratio) + " " + TOP + "V" + y + "' stroke='")
          .append(ratio == 1 ? "#333" : "#e4e4e4")
          .append("'/>\n")
          .append(text(x(ratio), TOP - 6, centred, RatioTable.digits(ratio) + "x"));
    }
    return svg.append(rows).append("</svg>\n").toString();
  }

  /** A ratio beyond the scale ends just outside it. */
  private static int x(double ratio) {
    double doublings = Math.log(Math.max(0.9 * LEAST, Math.min(ratio, 1.2 * MOST))) / Math.log(2);
    return EVEN_AT + (int) Math.round(PER_DOUBLING * doublings);
  }

  private static String text(int x, int y, String style, String words) {
    String plain = HtmlUtils.htmlEscape(words.replace("`", ""), "UTF-8");
    return "<text x='" + x + "' y='" + y + "' " + style + ">" + plain + "</text>\n";
  }
}
