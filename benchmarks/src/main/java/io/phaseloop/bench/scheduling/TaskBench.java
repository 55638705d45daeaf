package io.phaseloop.bench.scheduling;

import io.phaseloop.bench.Finish;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** Immediate tasks. Each invocation waits until its last task has run. */
@State(Scope.Benchmark)
@SuppressWarnings("NullAway.Init") // JMH sets the parameters and calls the set-up.
public class TaskBench {
  private static final int TASKS = 50_000;
  private static final int ROUND_TRIPS = 1_000;

  @Param("reactor")
  public String api;

  @Param("phaseloop")
  public String engine;

  private final Finish finish = new Finish();
  private Lane lane;
  private Lane partner;

  @Setup
  public void open() {
    lane = Lanes.open(api, engine);
    partner = Lanes.open(api, engine);
  }

  @Benchmark
  @OperationsPerInvocation(TASKS)
  public void fromAnotherThread() {
    Lane target = lane;
    for (int i = 1; i < TASKS; i++) {
      target.submit(() -> {});
    }
    target.submit(finish);
    finish.await();
  }

  @Benchmark
  @OperationsPerInvocation(TASKS)
  public void reschedulesItself() {
    lane.submit(
        new Runnable() {
          private int left = TASKS;

          @Override
          public void run() {
            if (--left > 0) {
              lane.submit(this);
            } else {
              finish.run();
            }
          }
        });
    finish.await();
  }

  @Benchmark
  @OperationsPerInvocation(ROUND_TRIPS)
  public void roundTrip() {
    lane.submit(
        new Runnable() {
          @SuppressWarnings("UnnecessaryLambda") // Made once, so that it is not measured.
          private final Runnable reply = () -> lane.submit(this);

          private int left = ROUND_TRIPS;

          @Override
          public void run() {
            if (left-- > 0) {
              partner.submit(reply);
            } else {
              finish.run();
            }
          }
        });
    finish.await();
  }
}
