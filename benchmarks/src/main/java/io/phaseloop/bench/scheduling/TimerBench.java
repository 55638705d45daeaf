package io.phaseloop.bench.scheduling;

import io.phaseloop.bench.Finish;
import java.util.SplittableRandom;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** Timers. An operation sets one, and cancels one or lets it fire. */
@State(Scope.Benchmark)
@SuppressWarnings("NullAway.Init") // JMH sets the parameters and calls the set-up.
public class TimerBench {
  private static final int PENDING = 50_000;

  @Param("reactor")
  public String api;

  @Param("phaseloop")
  public String engine;

  /** Whether delays are spread over 30 to 90 s, or all 60 s. */
  @Param("false")
  public boolean jittered;

  /** Whether 50,000 timers are pending meanwhile, or none. */
  @Param("true")
  public boolean crowded;

  private final Finish finish = new Finish();
  private final Object[] pending = new Object[PENDING];
  private int[] delays;
  private Lane lane;

  @Setup
  public void open() {
    lane = Lanes.open(api, engine);
    delays =
        new SplittableRandom(1)
            .ints(PENDING, 30_000, 90_000)
            .map(d -> jittered ? d : 60_000)
            .toArray();
    onLane(
        () -> {
          for (int i = 0; crowded && i < PENDING; i++) {
            pending[i] = lane.setTimer(TimerBench::never, delays[i]);
          }
        });
  }

  /** Requests in flight: each new timeout replaces the oldest. */
  @Benchmark
  @OperationsPerInvocation(PENDING)
  public void replaceOldest() {
    onLane(
        () -> {
          for (int i = 0; i < PENDING; i++) {
            lane.cancel(pending[i]);
            pending[i] = lane.setTimer(TimerBench::never, delays[i]);
          }
        });
  }

  /** A heap's best case: the timer that is cancelled is the one just set. */
  @Benchmark
  @OperationsPerInvocation(PENDING)
  public void cancelNewest() {
    onLane(this::setAndCancel);
  }

  /** Ends with a timer that fires, so that the lane's share of the work is counted. */
  @Benchmark
  @OperationsPerInvocation(4 * PENDING)
  public void fromAnotherThread() {
    for (int i = 0; i < 4; i++) {
      setAndCancel();
    }
    lane.setTimer(finish, 1);
    finish.await();
  }

  @Benchmark
  @OperationsPerInvocation(PENDING)
  public void fire() {
    lane.submit(
        () -> {
          for (int i = 1; i < PENDING; i++) {
            lane.setTimer(() -> {}, 1);
          }
          lane.setTimer(finish, 1);
        });
    finish.await();
  }

  private void setAndCancel() {
    Lane target = lane;
    for (int delay : delays) {
      target.cancel(target.setTimer(TimerBench::never, delay));
    }
  }

  private void onLane(Runnable batch) {
    lane.submit(batch);
    lane.submit(finish);
    finish.await();
  }

  private static void never() {}
}
