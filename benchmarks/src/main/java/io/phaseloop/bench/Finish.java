package io.phaseloop.bench;

import java.util.concurrent.Semaphore;

/** Lets the benchmark's thread sleep until a batch has ended on another, leaving it the cores. */
public final class Finish implements Runnable {
  private final Semaphore ended = new Semaphore(0);

  @Override
  public void run() {
    ended.release();
  }

  public void await() {
    await(1);
  }

  public void await(int batches) {
    ended.acquireUninterruptibly(batches);
  }
}
