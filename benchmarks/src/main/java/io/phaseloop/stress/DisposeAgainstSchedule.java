package io.phaseloop.stress;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.HOURS;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.phaseloop.Loop;
import io.phaseloop.reactor.LoopSchedulers;
import io.phaseloop.rxjava.LoopRxSchedulers;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.L_Result;
import reactor.core.Disposable;
import reactor.core.scheduler.Scheduler;

/** A worker or a scheduler is disposed as it is given a timer, which must not outlive it. */
public final class DisposeAgainstSchedule {
  private DisposeAgainstSchedule() {}

  /** A worker lists its timers. */
  @JCStressTest
  @Outcome(id = "disposed true", expect = ACCEPTABLE, desc = "The timer was refused, or found")
  @Outcome(expect = FORBIDDEN, desc = "The timer stayed, and keeps the loop alive")
  @State
  public static class ReactorWorker {
    private final Race race = new Race();
    private Scheduler.@Nullable Worker owner;
    private boolean refused;
    private @Nullable Disposable timer;

    @Actor
    public void loop() {
      race.runToMark(
          Loop.builder(),
          loop -> {
            Scheduler.Worker made = LoopSchedulers.from(loop).createWorker();
            owner = made;
            race.mark();
            try {
              timer = made.schedule(() -> {}, 1, HOURS);
            } catch (RejectedExecutionException e) {
              refused = true;
            }
          });
    }

    @Actor
    public void rival() {
      race.rival(loop -> requireNonNull(owner).dispose());
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = race.outcome("disposed " + (refused || requireNonNull(timer).isDisposed()));
    }
  }

  /** A scheduler finds its timers in the loop's store. */
  @JCStressTest
  @Outcome(id = "disposed true", expect = ACCEPTABLE, desc = "The timer was refused, or found")
  @Outcome(expect = FORBIDDEN, desc = "The timer stayed, and keeps the loop alive")
  @State
  public static class ReactorScheduler {
    private final Race race = new Race();
    private @Nullable Scheduler owner;
    private boolean refused;
    private @Nullable Disposable timer;

    @Actor
    public void loop() {
      race.runToMark(
          Loop.builder(),
          loop -> {
            Scheduler made = LoopSchedulers.from(loop);
            owner = made;
            race.mark();
            try {
              timer = made.schedule(() -> {}, 1, HOURS);
            } catch (RejectedExecutionException e) {
              refused = true;
            }
          });
    }

    @Actor
    public void rival() {
      race.rival(loop -> requireNonNull(owner).dispose());
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = race.outcome("disposed " + (refused || requireNonNull(timer).isDisposed()));
    }
  }

  /** The other way round: the loop disposes, and the timer comes from outside. */
  @JCStressTest
  @Outcome(id = "disposed true", expect = ACCEPTABLE, desc = "The timer was refused, or found")
  @Outcome(expect = FORBIDDEN, desc = "The timer stayed, and keeps the loop alive")
  @State
  public static class RxJavaWorker {
    private final Race race = new Race();
    private io.reactivex.rxjava3.core.Scheduler.@Nullable Worker worker;
    private io.reactivex.rxjava3.disposables.@Nullable Disposable timer;
    private volatile boolean scheduled;

    @Actor
    public void loop() {
      race.runToMark(
          Loop.builder(),
          loop -> {
            var made = LoopRxSchedulers.from(loop).createWorker();
            worker = made;
            race.mark();
            Race.pause(7);
            made.dispose();
            while (!scheduled) {
              Thread.onSpinWait(); // A loop that had ended would refuse the timer anyway.
            }
          });
    }

    @Actor
    public void rival() {
      race.rival(
          loop -> {
            timer = requireNonNull(worker).schedule(() -> {}, 1, HOURS);
            scheduled = true;
          });
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = race.outcome("disposed " + requireNonNull(timer).isDisposed());
    }
  }
}
