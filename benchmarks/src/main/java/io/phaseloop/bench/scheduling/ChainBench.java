package io.phaseloop.bench.scheduling;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.ThrowingFunction;
import io.phaseloop.bench.Finish;
import io.phaseloop.monitor.LoopDelay;
import io.phaseloop.monitor.PhaseMeter;
import java.util.function.Consumer;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** Chains in which each callback leads to the next. Their twins for Node are in scheduling.js. */
@State(Scope.Benchmark)
@SuppressWarnings("NullAway.Init") // JMH sets the parameters and calls the set-up.
public class ChainBench {
  private static final int STEPS = 100_000;
  private static final int LINKS = 100;

  private final Finish finish = new Finish();
  private Loop loop;

  /** What a promise chain passes along: an object, since only Java would box a number. */
  private static final class Counter {
    int count;

    Counter advance() {
      count++;
      return this;
    }
  }

  /** Whether the loop has a socket, and so must poll in every iteration. */
  @Param("false")
  public boolean listening;

  /** "off", "default", or "monitored" for a phase meter and a delay histogram besides. */
  @Param("default")
  public String watch;

  @Setup
  public void open() {
    loop =
        watch.equals("off")
            ? Loop.builder().withoutWatchdog().daemon(true).start("phaseloop")
            : Lanes.loop();
    if (watch.equals("monitored")) {
      PhaseMeter.start(loop);
      LoopDelay.start(loop);
    }
    if (listening) {
      Lanes.listening(loop.asNetty());
    }
  }

  @Benchmark
  @OperationsPerInvocation(STEPS)
  public void ticks() {
    repeat(STEPS, loop::nextTick);
  }

  @Benchmark
  @OperationsPerInvocation(STEPS)
  public void tasks() {
    repeat(STEPS, loop::execute);
  }

  @Benchmark
  @OperationsPerInvocation(STEPS)
  public void immediates() {
    repeat(STEPS, loop::setImmediate);
  }

  @Benchmark
  @OperationsPerInvocation(STEPS)
  public void promises() {
    repeat(
        STEPS / LINKS,
        next -> {
          Promise<Counter> chain = Promise.resolve(new Counter());
          for (int i = 1; i < LINKS; i++) {
            chain = chain.then(Counter::advance);
          }
          chain.thenAccept(value -> next.run());
        });
  }

  @Benchmark
  @OperationsPerInvocation(STEPS)
  public void composedPromises() {
    repeat(
        STEPS / LINKS,
        next -> {
          Promise<Counter> chain = Promise.resolve(new Counter());
          for (int i = 1; i < LINKS; i++) {
            chain = chain.thenCompose(value -> Promise.resolve(value.advance()));
          }
          chain.thenAccept(value -> next.run());
        });
  }

  /** Each step has a new promise, and its callback starts the next step. */
  @Benchmark
  @OperationsPerInvocation(STEPS)
  public void resolvedPromises() {
    Counter counter = new Counter();
    ThrowingFunction<Counter, Counter> step =
        new ThrowingFunction<>() {
          @Override
          public Counter apply(Counter value) {
            if (value.advance().count < STEPS) {
              Promise.resolve(value).then(this);
            } else {
              finish.run();
            }
            return value;
          }
        };
    loop.execute(() -> Promise.resolve(counter).then(step));
    finish.await();
  }

  /** A tick, a microtask, a promise step and an immediate, each of a class of its own. */
  @Benchmark
  @OperationsPerInvocation(STEPS)
  public void mixed() {
    repeat(
        STEPS / 4,
        next ->
            loop.nextTick(
                () ->
                    loop.queueMicrotask(
                        () -> Promise.resolve().thenRun(() -> loop.setImmediate(next)))));
  }

  private void repeat(int times, Consumer<Runnable> step) {
    loop.execute(
        new Runnable() {
          private int left = times;

          @Override
          public void run() {
            if (left-- > 0) {
              step.accept(this);
            } else {
              finish.run();
            }
          }
        });
    finish.await();
  }
}
