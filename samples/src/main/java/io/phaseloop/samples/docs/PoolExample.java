package io.phaseloop.samples.docs;

import io.phaseloop.Loop;
import io.phaseloop.WorkerPool;
import java.math.BigInteger;

/** A loop with a pool of its own, and a job in it. */
public final class PoolExample {
  private PoolExample() {}

  public static void main(String[] args) {
    WorkerPool pool = WorkerPool.builder().fileThreads(16).build();
    Loop.builder()
        .pool(pool)
        .run(
            loop ->
                loop.pool()
                    .cpu()
                    .submit(() -> BigInteger.TWO.pow(64).nextProbablePrime())
                    .thenAccept(System.out::println));
  }
}
