package io.phaseloop.internal.stepping;

import io.phaseloop.internal.engine.Engine;
import java.nio.channels.ClosedByInterruptException;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a test's loop shares with other threads: its clock, the errors that the test has yet to see,
 * and the errands, which are tasks that it gave to a pool lane with no promise for them.
 * Thread-safe; only the {@link Stepper} moves the clock.
 */
public final class VirtualTime {
  /** A chain of causes may be a ring. */
  private static final int MOST_CAUSES = 16;

  private static final ThreadLocal<VirtualTime> ERRAND = new ThreadLocal<>();

  /**
   * Spares programs with no test loop the thread-locals. Not volatile: the threads that must see it
   * are the one that wrote it, and those which that one has handed a task.
   */
  private static boolean used;

  private final AtomicInteger errands = new AtomicInteger();
  private final Engine engine;
  private volatile long nowNanos;

  // Written under the lock. One error may come by several ways, and is reported once.
  private volatile @Nullable Throwable failure;
  private final Set<Throwable> seen = Collections.newSetFromMap(new IdentityHashMap<>());

  @SuppressWarnings("StaticAssignmentInConstructor") // It notes that there has been an instance.
  VirtualTime(Engine engine) {
    this.engine = engine;
    used = true;
  }

  /** Null unless this is a test's loop. */
  public static @Nullable VirtualTime of(Engine engine) {
    return engine.testDriver() instanceof Stepper stepper ? stepper.time() : null;
  }

  /** The time of the test loop that this thread is, or runs an errand for. */
  public static @Nullable VirtualTime current() {
    if (!used) {
      return null;
    }
    Engine own = Engine.current();
    VirtualTime time = own != null ? of(own) : ERRAND.get();
    return time == null || time.engine.lifecycle().isTerminated() ? null : time;
  }

  public Engine engine() {
    return engine;
  }

  /** The time since the loop was made. */
  public long now(TimeUnit unit) {
    return unit.convert(nowNanos, TimeUnit.NANOSECONDS);
  }

  void moveTo(long timeNanos) {
    nowNanos = timeNanos;
  }

  /** Stops the clock, and has the error thrown to the test. */
  public synchronized void fail(Throwable error) {
    Throwable first = failure;
    if (isInterruptOfErrand(error) || !seen.add(error)) {
      return;
    }
    if (first == null) {
      failure = error;
    } else {
      first.addSuppressed(error);
    }
  }

  /** Cancelling a lane's task interrupts it, and what it throws then has nobody to go to. */
  private static boolean isInterruptOfErrand(Throwable error) {
    return ERRAND.get() != null
        && !(error instanceof AssertionError)
        && Stream.iterate(error, Objects::nonNull, Throwable::getCause)
            .limit(MOST_CAUSES)
            .anyMatch(
                cause ->
                    cause instanceof InterruptedException
                        || cause instanceof ClosedByInterruptException);
  }

  boolean hasFailed() {
    return failure != null;
  }

  /** The first error since this was last asked, with the others suppressed. */
  public synchronized @Nullable Throwable takeFailure() {
    Throwable first = failure;
    failure = null;
    // An assertion is told as it fails, and may reach a promise or a stream during a later call.
    seen.removeIf(error -> !(error instanceof AssertionError));
    return first;
  }

  /** Gives a lane a task, and holds the clock until that has run. */
  public void send(Runnable task, Executor lane) {
    errands.incrementAndGet();
    try {
      lane.execute(() -> run(task));
    } catch (RuntimeException refusal) {
      errands.decrementAndGet();
      throw refusal;
    }
  }

  public int errands() {
    return errands.get();
  }

  private void run(Runnable task) {
    ERRAND.set(this);
    try {
      task.run();
    } catch (Throwable error) {
      if (engine.lifecycle().isTerminated()) {
        throw error;
      }
      fail(error);
    } finally {
      ERRAND.remove();
      errands.decrementAndGet();
      engine.doorbell().ring();
    }
  }
}
