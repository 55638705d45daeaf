package io.phaseloop.internal.watch;

import static java.util.stream.Collectors.joining;

import io.phaseloop.internal.pool.Job;
import io.phaseloop.internal.probe.Probe;
import io.phaseloop.internal.probe.Stage;
import java.util.Arrays;
import java.util.Locale;
import jdk.jfr.Category;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.FlightRecorder;
import jdk.jfr.FlightRecorderListener;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.Recording;
import jdk.jfr.StackTrace;
import jdk.jfr.Threshold;
import jdk.jfr.Timespan;
import org.jspecify.annotations.Nullable;

/** Our Flight Recorder events. Only {@link FlightRecording} may use this class. */
final class FlightEvents {
  static {
    FlightRecorder.register(StallEvent.class);
    FlightRecorder.addListener(
        new FlightRecorderListener() {
          @Override
          public void recordingStateChanged(Recording recording) {
            Watchdog.rouseShared();
          }
        });
  }

  private FlightEvents() {}

  static boolean wantsSlowCallbacks() {
    return new SlowCallbackEvent().isEnabled();
  }

  static Probe slowCallbacks(String loop, StallSampler sampler) {
    return new SlowCallbacks(loop, sampler);
  }

  static void stalled(Stall stall, long blockedNanos) {
    StallEvent event = new StallEvent();
    event.loop = stall.loop();
    event.phase = stall.phase();
    event.cause = stall.queue() == null ? "callback" : stall.queue();
    event.callback = stall.callback();
    event.route = stall.route();
    event.blockedFor = blockedNanos;
    event.loopStack = Arrays.stream(stall.stack()).map(Object::toString).collect(joining("\n"));
    event.commit();
  }

  @Name("io.phaseloop.Stall")
  @Label("Loop Stall")
  @Description("The watchdog found a loop blocked for longer than its limit")
  @Category("phaseloop")
  @StackTrace(false)
  static final class StallEvent extends Event {
    @Label("Loop")
    @Nullable String loop;

    @Label("Phase")
    @Nullable String phase;

    @Label("Cause")
    @Nullable String cause;

    @Label("Callback")
    @Nullable String callback;

    @Label("Route")
    @Nullable String route;

    @Label("Blocked For")
    @Timespan
    long blockedFor;

    @Label("Loop's Stack")
    @Nullable String loopStack;
  }

  @Name("io.phaseloop.SlowCallback")
  @Label("Slow Callback")
  @Description("A callback, tick or microtask held its loop for longer than the threshold")
  @Category("phaseloop")
  @StackTrace(false)
  @Threshold("20 ms")
  static final class SlowCallbackEvent extends Event {
    @Label("Loop")
    @Nullable String loop;

    @Label("Phase")
    @Nullable String phase;

    @Label("Kind")
    @Nullable String kind;

    @Label("Callback")
    @Nullable String callback;

    @Label("Route")
    @Nullable String route;
  }

  /** Times every callback with one event object, and names only those that turn out slow. */
  private static final class SlowCallbacks extends Probe {
    private final SlowCallbackEvent event = new SlowCallbackEvent();
    private final StallSampler sampler;
    private @Nullable Object running;
    private long beganAtNanos;
    private int stage;

    SlowCallbacks(String loop, StallSampler sampler) {
      super(true);
      this.sampler = sampler;
      event.loop = loop;
    }

    @Override
    protected void phase(int next) {
      stage = next;
    }

    @Override
    protected void begin(Kind kind, Object callback) {
      running = callback instanceof Job ? callback : CallbackNames.unwrap(callback);
      beganAtNanos = System.nanoTime();
      event.begin();
    }

    @Override
    protected void end(Kind kind) {
      event.end();
      Object callback = running;
      running = null;
      if (callback != null && event.shouldCommit()) {
        event.phase = Stage.name(stage);
        event.kind = kind.name().toLowerCase(Locale.ROOT);
        Culprit found = sampler.latest();
        Culprit culprit = found != null && found.atNanos() - beganAtNanos >= 0 ? found : null;
        event.callback = culprit == null ? CallbackNames.of(callback) : culprit.method();
        event.route = culprit == null ? null : culprit.route();
        event.commit();
      }
    }
  }
}
