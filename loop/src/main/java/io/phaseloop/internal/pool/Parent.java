package io.phaseloop.internal.pool;

import io.phaseloop.internal.util.Scope;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A running job, as the submitter of other jobs that it may be going to wait for. Immutable. */
public final class Parent {
  private final Worker worker;
  private final long step;

  private Parent(Worker worker) {
    this.worker = worker;
    this.step = worker.step();
  }

  /** The job that this thread is running, or that asked a loop for the current callback. */
  static @Nullable Parent current() {
    return Thread.currentThread() instanceof Worker worker
        ? new Parent(worker)
        : (Parent) Scope.valueOf(Parent.class);
  }

  /** Hands work to a loop. Inside a job, every job that comes of that work is its child. */
  public static <T> T handOn(Supplier<T> handOver) {
    if (!(Thread.currentThread() instanceof Worker worker)) {
      return handOver.get();
    }
    Scope outer = Scope.enter(Scope.with(Parent.class, new Parent(worker)));
    try {
      return handOver.get();
    } finally {
      Scope.enter(outer);
    }
  }

  boolean isRunningIn(Crew crew) {
    return worker.crew == crew && worker.step() == step;
  }
}
