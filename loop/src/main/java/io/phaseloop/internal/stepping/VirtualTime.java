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
 * and the detached jobs, which are tasks that it gave to a pool lane with no promise for them.
 * Thread-safe; only the {@link Stepper} moves the clock.
 */
public final class VirtualTime {
  /** A chain of causes may be a ring. */
  private static final int MOST_CAUSES = 16;

  private static final ThreadLocal<VirtualTime> OF_DETACHED_JOB = new ThreadLocal<>();

  /**
   * Spares programs with no test loop the thread-locals. Not volatile: the threads that must see it
   * are the one that wrote it, and those which that one has handed a task.
   */
  private static boolean used;

  private final AtomicInteger detachedJobs = new AtomicInteger();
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

  /** The time of the test loop that this thread is, or runs a detached job for. */
  public static @Nullable VirtualTime current() {
    if (!used) {
      return null;
    }
    Engine own = Engine.current();
    VirtualTime time = own != null ? of(own) : OF_DETACHED_JOB.get();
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
    if (isInterruptOfDetachedJob(error) || !seen.add(error)) {
      return;
    }
    if (first == null) {
      failure = error;
    } else {
      first.addSuppressed(error);
    }
  }

  /**
   * Whether this is a detached job's reaction to being cancelled, which interrupts it. That is no
   * failure of the test.
   */
  private static boolean isInterruptOfDetachedJob(Throwable error) {
    return OF_DETACHED_JOB.get() != null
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
    // Failed assertions stay marked as seen: each is reported as it fails, and may reach a promise
    // or a stream again during a later call.
    seen.removeIf(error -> !(error instanceof AssertionError));
    return first;
  }

  /** Gives a lane a task, and holds the clock until that has run. */
  public void send(Runnable task, Executor lane) {
    detachedJobs.incrementAndGet();
    try {
      lane.execute(() -> run(task));
    } catch (RuntimeException refusal) {
      detachedJobs.decrementAndGet();
      throw refusal;
    }
  }

  public int detachedJobs() {
    return detachedJobs.get();
  }

  private void run(Runnable task) {
    OF_DETACHED_JOB.set(this);
    try {
      task.run();
    } catch (Throwable error) {
      if (engine.lifecycle().isTerminated()) {
        throw error;
      }
      fail(error);
    } finally {
      OF_DETACHED_JOB.remove();
      detachedJobs.decrementAndGet();
      engine.doorbell().ring();
    }
  }
}
