package io.phaseloop.internal.timeline;

import io.phaseloop.internal.probe.Stage;
import io.phaseloop.internal.timeline.Recording.Strand;
import io.phaseloop.internal.timeline.Span.Activity;
import io.phaseloop.internal.timeline.Span.Level;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.Map;

/** Writes a recording in the Trace Event Format, which Perfetto and Chrome open. */
public final class ChromeTrace {
  private final Map<String, String> quoted = new HashMap<>();
  private final Appendable out;

  private ChromeTrace(Appendable out) {
    this.out = out;
  }

  public static void write(Recording recording, Appendable out) throws IOException {
    out.append("{\"displayTimeUnit\":\"ms\",\"otherData\":{\"full\":" + recording.isFull() + "},");
    out.append("\"traceEvents\":[\n");
    out.append(
        "{\"ph\":\"M\",\"pid\":1,\"name\":\"process_name\",\"args\":{\"name\":\"phaseloop\"}}");
    ChromeTrace trace = new ChromeTrace(out);
    int thread = 0;
    for (Strand strand : recording.strands()) {
      trace.describe(++thread, "thread_name", "\"name\":" + Text.json(strand.track().name));
      trace.describe(thread, "thread_sort_index", "\"sort_index\":" + thread);
      for (Span span : recording.spans(strand)) {
        trace.span(thread, span, strand.track().isLoop);
      }
    }
    if (recording.isFull()) {
      trace.event(
          "i", 1, recording.fullNotice(), "\"s\":\"g\",\"ts\":" + micros(recording.toNanos()));
    }
    out.append("\n]}\n");
  }

  private void describe(int thread, String name, String argument) throws IOException {
    event("M", thread, name, "\"args\":{" + argument + "}");
  }

  private void span(int thread, Span span, boolean isOnLoop) throws IOException {
    StringBuilder fields = new StringBuilder("\"cat\":\"").append(span.type.title);
    fields.append("\",\"ts\":").append(micros(span.startNanos));
    fields.append(",\"dur\":").append(micros(span.nanos()));
    if (span.submittedNanos != Span.NO_JOB) {
      // The viewer draws an arrow from a job to its result.
      fields.append(",\"bind_id\":\"0x").append(Long.toHexString(span.submittedNanos));
      fields.append(span.type == Activity.JOB ? "\",\"flow_out\":true" : "\",\"flow_in\":true");
    }
    fields.append(",\"args\":{\"complete\":").append(!span.isCut);
    if (isOnLoop && span.type.level != Level.PHASE) {
      fields.append(",\"phase\":\"").append(Stage.name(span.stage)).append('"');
    }
    event("X", thread, span.name, fields.append('}'));
  }

  private void event(String type, int thread, String name, CharSequence fields) throws IOException {
    out.append(",\n{\"ph\":\"" + type + "\",\"pid\":1,\"tid\":" + thread + ",\"name\":");
    out.append(quoted.computeIfAbsent(name, Text::json)).append(',').append(fields).append('}');
  }

  private static String micros(long nanos) {
    return BigDecimal.valueOf(nanos, 3).toPlainString();
  }
}
