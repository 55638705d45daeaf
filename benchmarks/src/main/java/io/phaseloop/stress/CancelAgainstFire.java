package io.phaseloop.stress;

import static java.time.Duration.ofMillis;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.phaseloop.Loop;
import io.phaseloop.Timer;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.L_Result;

/** A timer is cancelled by another thread as the loop takes it in, or fires it. */
public final class CancelAgainstFire {
  private CancelAgainstFire() {}

  /** The answer of {@code cancel} is the truth. */
  @JCStressTest
  @Outcome(id = "cancelled true, ran 0", expect = ACCEPTABLE, desc = "The cancel won")
  @Outcome(id = "cancelled false, ran 1", expect = ACCEPTABLE, desc = "The timer won")
  @Outcome(expect = FORBIDDEN, desc = "Both won, or neither")
  @State
  public static class NettyTimer {
    private final Race race = new Race();
    private @Nullable Future<?> timer;
    private boolean cancelled;
    private int runs;

    @Actor
    public void loop() {
      race.run(loop -> timer = loop.asNetty().schedule(() -> runs++, 1, NANOSECONDS));
    }

    @Actor
    public void rival() {
      race.rival(loop -> cancelled = requireNonNull(timer).cancel(false));
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = race.outcome("cancelled " + cancelled + ", ran " + runs);
    }
  }

  /** An interval sets itself again in each run. The clock makes it due at every reading. */
  @JCStressTest
  @Outcome(
      id = "ran [01] after the cancel",
      expect = ACCEPTABLE,
      desc = "At most the run that had been decided on")
  @Outcome(expect = FORBIDDEN, desc = "The interval came back")
  @State
  public static class Interval {
    private final Race race = new Race();
    private final AtomicLong nanos = new AtomicLong();
    private volatile boolean cancelled;
    private @Nullable Timer interval;
    private int lateRuns;

    @Actor
    public void loop() {
      race.runToMark(
          Loop.builder().clock(() -> nanos.addAndGet(1_000_000)),
          loop -> {
            interval = loop.setInterval(() -> lateRuns += cancelled ? 1 : 0, ofMillis(1));
            race.mark();
          });
    }

    @Actor
    public void rival() {
      race.rival(
          loop -> {
            requireNonNull(interval).cancel();
            cancelled = true;
          });
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = race.outcome("ran " + lateRuns + " after the cancel");
    }
  }

  /** A timer from another thread is cancelled as the loop moves it into the store. */
  @JCStressTest
  @Outcome(id = "cancelled true", expect = ACCEPTABLE, desc = "It was turned away, or taken out")
  @Outcome(expect = FORBIDDEN, desc = "It stayed, and keeps the loop alive")
  @State
  public static class TimerOnItsWay {
    private final Race race = new Race();
    private boolean cancelled;
    private volatile boolean done;

    @Actor
    public void loop() {
      race.run(loop -> spinUntilDone(loop));
    }

    @Actor
    public void rival() {
      race.rival(
          loop -> {
            Future<?> timer = loop.asNetty().schedule(() -> {}, 1, HOURS);
            Race.pause(5);
            cancelled = timer.cancel(false);
            done = true;
          });
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = race.outcome("cancelled " + cancelled);
    }

    private void spinUntilDone(Loop loop) {
      if (!done) {
        loop.setImmediate(() -> spinUntilDone(loop));
      }
    }
  }
}
