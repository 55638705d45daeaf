package io.phaseloop.bench.page;

import io.phaseloop.bench.RatioTable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import org.springframework.web.util.HtmlUtils;

/** Ranks every row that has peers by its ratio to the best of them, as an SVG picture. */
final class Chart {
  private static final int WIDTH = 1100;
  private static final int TOP = 64;
  private static final int ROW_HEIGHT = 15;
  private static final int LABELS_END = 480;
  private static final int EVEN_AT = 600;
  private static final int PER_DOUBLING = 36;

  private record Rival(String name, double ratio) {
    @Override
    public String toString() {
      return RatioTable.digits(ratio) + "x " + name;
    }
  }

  /** The first peer is the one that the row's target is usually about. */
  private record Bar(String label, Rival best, Rival first) {}

  private final StringBuilder svg = new StringBuilder();

  private Chart() {}

  static String of(Page page) {
    List<Bar> bars = new ArrayList<>();
    page.tables().forEach(table -> collect(table, bars));
    bars.sort(Comparator.comparingDouble((Bar bar) -> bar.best.ratio).reversed());
    return new Chart().draw(bars);
  }

  private static void collect(Table table, List<Bar> bars) {
    int peer = table.columns().indexOf("Peer");
    int ratio = table.columns().indexOf("Ratio");
    if (peer < 0 || ratio < 0) {
      return;
    }
    for (List<List<String>> row : table.rows()) {
      List<Rival> rivals =
          row.stream()
              .filter(line -> line.get(ratio).endsWith("x"))
              .filter(line -> !line.get(peer).startsWith("phaseloop"))
              .map(
                  line ->
                      new Rival(
                          line.get(peer), Double.parseDouble(line.get(ratio).replace("x", ""))))
              .toList();
      String label = table.heading + ": " + row.get(0).get(0);
      rivals.stream()
          .min(Comparator.comparingDouble(Rival::ratio))
          .ifPresent(best -> bars.add(new Bar(label, best, rivals.get(0))));
    }
  }

  private String draw(List<Bar> bars) {
    int height = TOP + ROW_HEIGHT * (bars.size() + 1);
    add(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' font-family='sans-serif'"
            + " font-size='11'>",
        WIDTH, height);
    add("<rect width='100%%' height='100%%' fill='white'/>");
    add("<g font-size='15'>");
    text(WIDTH / 2, 24, "middle", "How many times faster phaseloop is than the best peer");
    add("</g>");
    for (double ratio = 0.125; ratio <= 128; ratio *= 2) {
      String colour = ratio == 1 ? "#333" : "#e4e4e4";
      add("<path d='M%d %dV%d' stroke='%s'/>", x(ratio), TOP - 6, height - 8, colour);
      text(x(ratio), TOP - 12, "middle", RatioTable.digits(ratio) + "x");
    }
    int y = TOP;
    for (Bar bar : bars) {
      int end = x(bar.best.ratio);
      add(
          "<rect x='%d' y='%d' width='%d' height='11' fill='%s'/>",
          Math.min(end, EVEN_AT),
          y,
          Math.max(1, Math.abs(end - EVEN_AT)),
          bar.best.ratio < 1 ? "#d55e00" : "#0072b2");
      text(LABELS_END, y + 9, "end", bar.label);
      String figures = bar.best + (bar.first.equals(bar.best) ? "" : " (" + bar.first + ")");
      text(Math.max(end, EVEN_AT) + 5, y + 9, "start", figures);
      y += ROW_HEIGHT;
    }
    add("</svg>");
    return svg.toString();
  }

  private static int x(double ratio) {
    double doublings = Math.log(ratio) / Math.log(2);
    return Math.max(LABELS_END + 4, EVEN_AT + (int) Math.round(PER_DOUBLING * doublings));
  }

  private void text(int x, int y, String anchor, String words) {
    String plain = HtmlUtils.htmlEscape(words.replace("`", ""), "UTF-8");
    add("<text x='%d' y='%d' text-anchor='%s'>%s</text>", x, y, anchor, plain);
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on the class path.
  private void add(String format, Object... values) {
    svg.append(String.format(Locale.ROOT, format, values)).append('\n');
  }
}
