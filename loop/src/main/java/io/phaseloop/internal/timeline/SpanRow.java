package io.phaseloop.internal.timeline;

import io.phaseloop.internal.timeline.Span.Activity;
import io.phaseloop.internal.timeline.Span.Level;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Draws one level of a thread's spans. A span that is wide enough gets a box and a name. The others
 * are added up by column, and drawn as bars as high as their share of the time, so that the number
 * of shapes depends on the picture's width and not on the recording's size.
 */
final class SpanRow {
  private static final int NARROWEST_BOX = 4;
  private static final int COLUMN = 2;
  private static final int COLUMNS = Axis.WIDTH / COLUMN;
  private static final int LOWEST_BAR = 4;
  private static final int LONGEST_TIP = 1200;

  /** For each colour, how much of each column's width it fills. */
  private final Map<SpanColor, double[]> shares = new EnumMap<>(SpanColor.class);

  private final Svg svg;
  private final Axis axis;
  private final Level level;
  private final int top;
  private final int height;

  SpanRow(Svg svg, Axis axis, Level level, int top, int height) {
    this.svg = svg;
    this.axis = axis;
    this.level = level;
    this.top = top;
    this.height = height;
  }

  /** Adds the colours that it uses to a set, and returns whether it drew bars. */
  boolean draw(List<Span> spans, Set<SpanColor> used, int barHeight) {
    for (Span span : spans) {
      if (span.type.level == level) {
        double left = axis.x(span.startNanos);
        double right = axis.x(span.endNanos);
        if (right - left >= NARROWEST_BOX) {
          used.add(SpanColor.of(span));
          box(span, left, right - left);
        } else if (span.type != Activity.WAIT && span.type != Activity.UNSEEN) {
          share(SpanColor.of(span), left - Axis.LEFT, right - Axis.LEFT);
        }
      }
    }
    return bars(used, barHeight);
  }

  private void box(Span span, double left, double width) {
    SpanColor color = SpanColor.of(span);
    boolean isPale = level == Level.CALLBACK;
    String tip =
        "%s: %s, %s%s"
            .formatted(
                span.type.title,
                Svg.fit(span.name, LONGEST_TIP),
                span.isCut ? "at least " : "",
                Text.duration(span.nanos()));
    svg.box(
        left,
        top,
        width,
        height,
        isPale ? color.pale : color.strong,
        isPale ? color.strong : "#fff",
        tip);
    String label = Svg.fit(label(span), width - 6);
    if (!label.isEmpty()) {
      svg.text(left + 4, top + 14.5, isPale ? Svg.DARK : color.text(), "", label);
    }
  }

  /** A class goes without its package and, unless it is anonymous, its outer classes. */
  private static String label(Span span) {
    if (span.shortName != null) {
      return span.shortName;
    }
    String name = span.name.replaceFirst("[^ ]*\\.", "").replaceFirst("[^ ]*\\$(?=\\D)", "");
    return switch (span.type) {
      case WAIT -> "waiting";
      case OUTCOME -> "result of " + name;
      case SOCKET -> "event for " + name;
      default -> name;
    };
  }

  private void share(SpanColor color, double left, double right) {
    double[] columns = shares.computeIfAbsent(color, unused -> new double[COLUMNS]);
    int first = Math.min((int) left / COLUMN, COLUMNS - 1);
    for (int i = first; i == first || (i < COLUMNS && i * COLUMN < right); i++) {
      double overlap = Math.min(right, (i + 1) * COLUMN) - Math.max(left, i * COLUMN);
      columns[i] += Math.max(overlap / COLUMN, Double.MIN_NORMAL);
    }
  }

  /** A column takes the colour that has most of it. */
  private boolean bars(Set<SpanColor> used, int barHeight) {
    Map<SpanColor, StringBuilder> outlines = new EnumMap<>(SpanColor.class);
    for (int i = 0; i < COLUMNS; i++) {
      SpanColor chief = null;
      double most = 0;
      double total = 0;
      for (Map.Entry<SpanColor, double[]> entry : shares.entrySet()) {
        double share = entry.getValue()[i];
        total += share;
        if (share > most) {
          most = share;
          chief = entry.getKey();
        }
      }
      if (chief != null) {
        long bar = Math.max(Math.round(Math.min(total, 1) * barHeight), LOWEST_BAR);
        outlines
            .computeIfAbsent(chief, unused -> new StringBuilder())
            .append("M" + (Axis.LEFT + i * COLUMN) + " " + (top + barHeight))
            .append("v-" + bar + "h" + COLUMN + "v" + bar + "z");
      }
    }
    outlines.forEach((color, outline) -> svg.path(outline, " fill=\"" + color.strong + "\""));
    used.addAll(outlines.keySet());
    return !outlines.isEmpty();
  }
}
