package io.phaseloop.internal.timeline;

import io.phaseloop.internal.timeline.Recording.Strand;
import io.phaseloop.internal.timeline.Span.Activity;
import io.phaseloop.internal.timeline.Span.Level;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Set;

/** Draws a recording: a heading, a time axis, a lane for each thread, and a legend. */
public final class Picture {
  private static final int MARGIN = 16;
  private static final int WIDTH = Axis.LEFT + Axis.WIDTH + 30;
  private static final int AXIS_Y = 108;
  private static final int ROW = 20;

  /** Of loops, and of pool threads. Beyond that, the busiest are drawn. */
  private static final int MOST_LANES = 12;

  /** With more jobs, their arrows would hide the rest. */
  private static final int MOST_ARROWS = 12;

  /** The culprits that are listed under the lanes, the costliest first. */
  private static final int MOST_STALLS = 10;

  /** A job or its outcome, with the height at which an arrow meets it. */
  private record End(Span span, int y) {}

  private final Svg lanes = new Svg();
  private final Set<SpanColor> used = EnumSet.noneOf(SpanColor.class);
  private final List<End> jobs = new ArrayList<>();
  private final Map<Long, End> outcomes = new HashMap<>();
  private final List<String> notes = new ArrayList<>();
  private final Map<String, LongSummaryStatistics> stalls = new HashMap<>();
  private final Recording recording;
  private final Axis axis;
  private boolean hasBars;

  /** The top of what is drawn next. */
  private int y = AXIS_Y + 4;

  private Picture(Recording recording) {
    this.recording = recording;
    this.axis = new Axis(recording.fromNanos(), recording.toNanos());
  }

  public static void write(Recording recording, Appendable out) throws IOException {
    new Picture(recording).write(out);
  }

  private void write(Appendable out) throws IOException {
    busiest(true).forEach(this::loop);
    List<Strand> pool = busiest(false);
    if (!pool.isEmpty()) {
      lanes.text(MARGIN, y + 12, Svg.DARK, Svg.BOLD, "Pool threads");
      y += 16;
      pool.forEach(this::poolThread);
    }
    arrows();
    Svg frame = new Svg();
    heading(frame);
    axis.draw(frame, AXIS_Y, y);
    listStalls(frame);
    legend(frame);
    out.append("<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"" + WIDTH + "\" height=\"" + y);
    out.append("\" viewBox=\"0 0 " + WIDTH + " " + y + "\" font-size=\"12\"");
    out.append(" font-family=\"Helvetica, Arial, sans-serif\">\n");
    out.append("<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n");
    out.append(frame.toString()).append(lanes.toString()).append("</svg>\n");
  }

  private List<Strand> busiest(boolean loops) {
    List<Strand> all = recording.strands().stream().filter(s -> s.track().isLoop == loops).toList();
    if (all.size() <= MOST_LANES) {
      return all;
    }
    notes.add(
        "These are the %s busiest of %s %s. The Chrome trace has them all."
            .formatted(MOST_LANES, all.size(), loops ? "loops" : "pool threads"));
    Map<Strand, Long> busy = new HashMap<>();
    all.forEach(strand -> busy.put(strand, busyNanos(recording.spans(strand))));
    List<Strand> ranked = new ArrayList<>(all);
    ranked.sort(Comparator.<Strand, Long>comparing(s -> busy.getOrDefault(s, 0L)).reversed());
    return all.stream().filter(ranked.subList(0, MOST_LANES)::contains).toList();
  }

  private static long busyNanos(List<Span> spans) {
    return spans.stream()
        .filter(span -> span.type.level == Level.CALLBACK || span.type == Activity.UNSEEN)
        .mapToLong(Span::nanos)
        .sum();
  }

  private void loop(Strand strand) {
    List<Span> spans = recording.spans(strand);
    title(strand, spans);
    noteStalls(spans);
    List<Span> phases = spans.stream().filter(span -> span.type.level == Level.PHASE).toList();
    if (!phases.isEmpty()) {
      // Behind the bars, for the waits that are too short for a box.
      double left = axis.x(phases.get(0).startNanos);
      double right = axis.x(phases.get(phases.size() - 1).endNanos);
      lanes.box(left, y, right - left, ROW, SpanColor.WAIT.strong);
    }
    row("phase", spans, Level.PHASE, ROW, ROW);
    y += ROW + 2;
    row("callback", spans, Level.CALLBACK, 2 * ROW + 4, ROW);
    y += ROW + 1;
    row("its ticks, microtasks", spans, Level.DRAIN, ROW, ROW);
    y += ROW + 3;
    for (Span span : spans) {
      if (span.type == Activity.OUTCOME) {
        outcomes.put(span.submittedNanos, new End(span, y));
      }
    }
    y += 12;
  }

  /** A stall's ticks and microtasks have names of their own, but are part of their callback. */
  private void noteStalls(List<Span> spans) {
    for (Span span : spans) {
      if (span.shortName != null && span.type.level != Level.DRAIN) {
        stalls.computeIfAbsent(span.name, name -> new LongSummaryStatistics()).accept(span.nanos());
      }
    }
  }

  /** Most boxes are too narrow for a method and a route. */
  private void listStalls(Svg svg) {
    if (stalls.isEmpty()) {
      return;
    }
    y += 16;
    svg.text(MARGIN, y, Svg.DARK, Svg.BOLD, "Stalls");
    List<Map.Entry<String, LongSummaryStatistics>> ranked = new ArrayList<>(stalls.entrySet());
    ranked.sort(Comparator.comparingLong(stall -> -stall.getValue().getSum()));
    for (var stall : ranked.subList(0, Math.min(ranked.size(), MOST_STALLS))) {
      y += 17;
      LongSummaryStatistics times = stall.getValue();
      String size = times.getCount() + " × " + Text.duration(times.getSum() / times.getCount());
      svg.text(Axis.LEFT - 8, y, Svg.DARK, Svg.RIGHT, size);
      svg.text(Axis.LEFT, y, Svg.DARK, "", Svg.fit(stall.getKey(), Axis.WIDTH));
    }
  }

  private void poolThread(Strand strand) {
    List<Span> spans = recording.spans(strand);
    row(Svg.fit(strand.track().name, Axis.LEFT - 8), spans, Level.CALLBACK, ROW, ROW);
    spans.forEach(span -> jobs.add(new End(span, y)));
    y += ROW + 8;
  }

  private void title(Strand strand, List<Span> spans) {
    String name = Svg.fit(strand.track().name, Axis.WIDTH * 0.7);
    long percent =
        Math.round(100 * (axis.x(axis.fromNanos() + busyNanos(spans)) - Axis.LEFT) / Axis.WIDTH);
    lanes.text(MARGIN, y + 17, Svg.DARK, Svg.BOLD, "Loop “" + name + "”");
    lanes.text(Axis.LEFT + Axis.WIDTH - 4, y + 17, Svg.FAINT, Svg.RIGHT, percent + "% busy");
    y += 24;
  }

  private void row(String label, List<Span> spans, Level level, int height, int barHeight) {
    lanes.text(Axis.LEFT - 8, y + 14.5, Svg.FAINT, Svg.RIGHT, label);
    hasBars |= new SpanRow(lanes, axis, level, y, height).draw(spans, used, barHeight);
  }

  private void arrows() {
    boolean any = false;
    for (End job : jobs.size() <= MOST_ARROWS ? jobs : List.<End>of()) {
      End outcome = outcomes.get(job.span.submittedNanos);
      if (outcome != null && !job.span.isCut) {
        any = true;
        if (job.span.submittedNanos >= axis.fromNanos()) {
          lanes.arrow(
              axis.x(job.span.submittedNanos), outcome.y, axis.x(job.span.startNanos), job.y);
        }
        lanes.arrow(axis.x(job.span.endNanos), job.y, axis.x(outcome.span.startNanos), outcome.y);
      }
    }
    if (any) {
      notes.add(
          "An arrow down hands a job to the pool. An arrow up is its result, which waits until the"
              + " loop is in poll.");
    }
  }

  private void heading(Svg svg) {
    String length = Text.duration(recording.toNanos() - recording.fromNanos());
    svg.text(MARGIN, 28, Svg.DARK, Svg.BOLD + " font-size=\"17\"", length + " of the event loop");
    svg.text(
        MARGIN,
        50,
        Svg.DARK,
        "",
        "A loop is one thread, and runs one callback at a time. After each callback it runs the"
            + " ticks and then the microtasks that were queued.");
    svg.text(
        MARGIN,
        68,
        Svg.DARK,
        "",
        "It goes round its phases: timers → pending → idle → prepare → poll → check → close →"
            + " timers again. A phase with nothing to run is passed at once.");
    if (recording.isFull()) {
      svg.text(
          WIDTH - MARGIN, 28, SpanColor.CLOSE.strong, Svg.BOLD + Svg.RIGHT, recording.fullNotice());
    }
  }

  private void legend(Svg svg) {
    y += 18;
    int rows = (used.size() + 1) / 2;
    int index = 0;
    for (SpanColor color : used) {
      int left = MARGIN + index / rows * (WIDTH / 2);
      int top = y + index % rows * (ROW + 2);
      boolean isPale = color == SpanColor.JOB;
      svg.box(
          left, top, 86, ROW - 2, isPale ? color.pale : color.strong, color.strong, color.meaning);
      svg.text(left + 43, top + 13, isPale ? Svg.DARK : color.text(), Svg.CENTRED, color.title);
      svg.text(left + 94, top + 13, Svg.DARK, "", color.meaning);
      index++;
    }
    y += rows * (ROW + 2) + 2;
    if (hasBars) {
      notes.add(
          "Thin bars stand for what is too short for a box. The higher a bar, the more of that"
              + " moment it took.");
    }
    for (String note : notes) {
      y += 17;
      svg.text(MARGIN, y, Svg.FAINT, "", note);
    }
    y += MARGIN;
  }
}
