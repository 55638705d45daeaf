package io.phaseloop.bench.scheduling;

import io.netty.util.concurrent.DefaultThreadFactory;
import io.phaseloop.bench.Finish;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** Tasks and timers with many producers, many loops, or many kinds of callback. */
@State(Scope.Benchmark)
@SuppressWarnings("NullAway.Init") // JMH sets the parameters and calls the set-up.
public class ShapeBench {
  private static final int TASKS = 40_000;
  private static final int PRODUCERS = 4;
  private static final int LOOPS = 8;
  private static final int HOPS = 4_000;
  private static final int WAITS = 500;

  @Param("reactor")
  public String api;

  @Param("phaseloop")
  public String engine;

  /** How many tasks go round the ring of loops at once. */
  @Param("1")
  public int tokens;

  private final Finish finish = new Finish();
  private final Executor producers =
      Executors.newFixedThreadPool(PRODUCERS, new DefaultThreadFactory("producer", true));
  private final int[] delays = new SplittableRandom(2).ints(TASKS, 1, 4).toArray();
  private List<Lane> ring;
  private Lane lane;

  @Setup
  public void open() {
    ring = Stream.generate(() -> Lanes.open(api, engine)).limit(LOOPS).toList();
    lane = ring.get(0);
  }

  @Benchmark
  @OperationsPerInvocation(TASKS)
  public void manyProducers() {
    onEachProducer(
        () -> {
          for (int i = 1; i < TASKS / PRODUCERS; i++) {
            lane.submit(() -> {});
          }
          lane.submit(finish);
        });
  }

  @Benchmark
  @OperationsPerInvocation(TASKS)
  public void manyLoops() {
    for (int i = LOOPS; i < TASKS; i++) {
      ring.get(i % LOOPS).submit(() -> {});
    }
    ring.forEach(each -> each.submit(finish));
    finish.await(LOOPS);
  }

  @Benchmark
  @OperationsPerInvocation(HOPS)
  public void ringOfLoops() {
    for (int token = 0; token < tokens; token++) {
      int first = token;
      new Runnable() {
        private int hops;

        @Override
        public void run() {
          if (hops++ < HOPS / tokens) {
            ring.get((first + hops) % LOOPS).submit(this);
          } else {
            finish.run();
          }
        }
      }.run();
    }
    finish.await(tokens);
  }

  /** The caller is no loop, and blocks for each answer. */
  @Benchmark
  @OperationsPerInvocation(WAITS)
  public void submitAndWait() {
    for (int i = 0; i < WAITS; i++) {
      lane.submit(finish);
      finish.await();
    }
  }

  /** Each task submits one of another class, so that the JIT can inline none. */
  @Benchmark
  @OperationsPerInvocation(TASKS)
  public void mixedTasks() {
    lane.submit(new Medley()::next);
    finish.await();
  }

  @Benchmark
  @OperationsPerInvocation(TASKS)
  public void timersFromManyThreads() {
    onEachProducer(
        () -> {
          Object[] window = new Object[100];
          for (int i = 0; i < TASKS / PRODUCERS + window.length; i++) {
            int at = i % window.length;
            if (i >= window.length) {
              lane.cancel(window[at]);
            }
            if (i < TASKS / PRODUCERS) {
              window[at] = lane.setTimer(() -> {}, 10_000 * delays[i]);
            }
          }
          lane.submit(finish);
        });
  }

  @Benchmark
  @OperationsPerInvocation(TASKS)
  public void outsideTimersFire() {
    AtomicInteger left = new AtomicInteger(TASKS);
    Runnable fired =
        () -> {
          if (left.decrementAndGet() == 0) {
            finish.run();
          }
        };
    for (int delay : delays) {
      lane.setTimer(fired, delay);
    }
    finish.await();
  }

  private void onEachProducer(Runnable batch) {
    for (int i = 0; i < PRODUCERS; i++) {
      producers.execute(batch);
    }
    finish.await(PRODUCERS);
  }

  /** The lane's thread owns it. */
  private final class Medley {
    private final List<Runnable> kinds = new ArrayList<>();
    private int left = TASKS;

    Medley() {
      // Each of these is a class of its own.
      kinds.addAll(List.of(this::next, this::next, this::next, this::next));
      kinds.addAll(List.of(this::next, this::next, this::next, this::next));
    }

    void next() {
      if (--left > 0) {
        lane.submit(kinds.get(left & 7));
      } else {
        finish.run();
      }
    }
  }
}
