package io.phaseloop.stress;

import io.phaseloop.internal.engine.Completion;
import java.util.concurrent.atomic.AtomicInteger;

/** The loop's half of a pool job, which counts its endings. */
final class CountingJob extends Completion {
  private final AtomicInteger delivered = new AtomicInteger();
  private final AtomicInteger abandoned = new AtomicInteger();

  @Override
  public void run() {
    delivered.incrementAndGet();
  }

  @Override
  protected void abandon() {
    abandoned.incrementAndGet();
  }

  @Override
  public String toString() {
    return "delivered " + delivered + ", abandoned " + abandoned;
  }
}
