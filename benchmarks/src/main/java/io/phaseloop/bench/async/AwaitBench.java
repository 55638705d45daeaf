package io.phaseloop.bench.async;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** Awaits of settled promises. Their twins for Node are in await.js. */
@State(Scope.Benchmark)
@SuppressWarnings("NullAway.Init") // JMH calls the set-up.
public class AwaitBench {
  private static final int AWAITS = 100_000;

  private Loop loop;

  @Setup
  public void open() {
    loop = Loop.builder().daemon(true).start("phaseloop");
  }

  @TearDown
  public void close() {
    loop.close();
  }

  /** With no other microtask in between, the function is never really suspended. */
  @Benchmark
  @OperationsPerInvocation(AWAITS)
  public Object alone() {
    return sums(1);
  }

  /** Each await suspends one function and resumes the other. */
  @Benchmark
  @OperationsPerInvocation(AWAITS)
  public Object inTurns() {
    return sums(2);
  }

  private Object sums(int functions) {
    return loop.call(
            () ->
                Promise.all(
                    Stream.generate(() -> sum(AWAITS / functions)).limit(functions).toList()))
        .join();
  }

  private static Promise<Long> sum(int awaits) {
    return Promise.async(
        () -> {
          long sum = 0;
          for (int i = 0; i < awaits; i++) {
            sum += Promise.resolve(1).await();
          }
          return sum;
        });
  }
}
