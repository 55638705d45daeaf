package io.phaseloop.bench.scheduling;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.bench.Finish;
import java.util.function.Consumer;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** Chains in which each callback leads to the next. Their twins for Node are in scheduling.js. */
@State(Scope.Benchmark)
public class ChainBench {
  private static final int STEPS = 100_000;
  private static final int LINKS = 100;

  private final Loop loop = Lanes.loop();
  private final Finish finish = new Finish();

  @Benchmark
  @OperationsPerInvocation(STEPS)
  public void ticks() {
    repeat(STEPS, loop::nextTick);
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
          Promise<Integer> chain = Promise.resolve(0);
          for (int i = 1; i < LINKS; i++) {
            chain = chain.then(value -> value + 1);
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
          Promise<Integer> chain = Promise.resolve(0);
          for (int i = 1; i < LINKS; i++) {
            chain = chain.thenCompose(value -> Promise.resolve(value + 1));
          }
          chain.thenAccept(value -> next.run());
        });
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
