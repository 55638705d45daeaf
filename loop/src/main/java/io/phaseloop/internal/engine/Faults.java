package io.phaseloop.internal.engine;

import io.phaseloop.internal.util.Throwables;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What becomes of an exception that leaves a callback. The loop's thread owns it. */
public final class Faults {
  private final Listeners<Throwable> uncaught = new Listeners<>();
  private final ExcusedErrors excused = new ExcusedErrors();

  /** Null if an unhandled error ends the loop. */
  private final @Nullable ErrorLog log;

  private boolean halts = true;
  private boolean listenerFailed;
  private @Nullable Throwable failure;
  private @Nullable Consumer<Throwable> test;

  /** If {@code fatal}, an error that no listener takes ends the loop; otherwise it is logged. */
  Faults(String loopName, boolean fatal) {
    log = fatal ? null : new ErrorLog(loopName);
  }

  public Listeners<Throwable> uncaughtListeners() {
    return uncaught;
  }

  /** Notes that an error has been dealt with, so that it never counts as uncaught. */
  public void excuse(Throwable error) {
    excused.add(error, unhandled -> {});
    handedOn(error);
  }

  /**
   * Like {@link #excuse(Throwable)}, for a failure that the program may yet handle. The taker is
   * called each time the error turns up unhandled. It must only queue work, and must not refer to
   * the error, which is held weakly.
   */
  public void excuse(Throwable error, Consumer<Throwable> taker) {
    excused.add(error, taker);
  }

  /** Has errors that nobody handles go to a test, in place of the log. */
  public void divert(Consumer<Throwable> toTest) {
    test = toTest;
  }

  /** Notes an error of users' code that is only logged or kept in a future. A test must see it. */
  public void overlooked(Throwable error) {
    if (test != null) {
      test.accept(error);
    }
  }

  /**
   * Notes an error that is passed to a promise or stream, which may swallow it. If it is a failed
   * assertion, a test must see it all the same.
   */
  public void handedOn(@Nullable Throwable error) {
    if (error instanceof AssertionError) {
      overlooked(error);
    }
  }

  ExcusedErrors excused() {
    return excused;
  }

  /** Must be called between callbacks only, since it may throw {@link Halt}. */
  void uncaught(Throwable error) {
    try {
      if (failure == null && uncaught.emit(error)) {
        return;
      }
    } catch (Throwable fromListener) {
      suppress(fromListener, error);
      listenerFailed = true;
      unhandled(fromListener);
      return;
    }
    unhandled(error);
  }

  /** From now on a fatal error is only recorded: the loop is ending anyway, and must finish. */
  void stopHalting() {
    halts = false;
  }

  /** The error that ended the loop, if one did. */
  @Nullable Throwable failure() {
    return failure;
  }

  /** Whether the loop ended because a listener for uncaught errors threw. */
  boolean endedInListener() {
    return log == null && listenerFailed;
  }

  private void unhandled(Throwable error) {
    if (test != null) {
      test.accept(error);
      return;
    }
    if (log != null) {
      log.log(error);
      return;
    }
    if (failure == null) {
      failure = error;
    } else {
      suppress(failure, error);
    }
    if (halts) {
      halts = false;
      throw new Halt();
    }
  }

  private static void suppress(Throwable main, Throwable other) {
    try {
      Throwables.suppress(main, other);
    } catch (OutOfMemoryError full) {
      // The main error is still reported.
    }
  }
}
