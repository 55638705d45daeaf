package io.phaseloop.internal.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.phaseloop.internal.util.Logging;
import io.phaseloop.internal.util.Scope;
import java.lang.System.Logger.Level;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What becomes of an exception that leaves a callback. The loop's thread owns it. */
public final class Faults {
  private final Listeners<Throwable> uncaught = new Listeners<>();
  private final Map<Throwable, Consumer<Throwable>> excused = new WeakHashMap<>();
  private final String loopName;
  private final boolean fatal;

  /** The report of an error on a full heap, made while there was room. */
  private final byte[] lastResort;

  private boolean halts = true;
  private boolean listenerFailed;
  private boolean speechless;
  private @Nullable Throwable failure;
  private @Nullable Consumer<Throwable> test;

  /** If {@code fatal}, an error that no listener takes ends the loop; otherwise it is logged. */
  Faults(String loopName, boolean fatal) {
    this.loopName = loopName;
    this.fatal = fatal;
    this.lastResort =
        ("Unhandled error on loop "
                + loopName
                + ", which carries on. There is no memory to say more\n")
            .getBytes(UTF_8);
    if (!fatal) {
      Logging.prepare();
      System.err.write(lastResort, 0, 0); // Linking a call allocates.
    }
  }

  public Listeners<Throwable> uncaughtListeners() {
    return uncaught;
  }

  /**
   * Notes that a server has taken this failure of a connection. Pipes carry it on to promises and
   * streams that may have no handler, and a peer must not end the loop that way.
   */
  public void excuse(Throwable error) {
    excused.putIfAbsent(error, unhandled -> {});
    handedOn(error);
  }

  /**
   * Like {@link #excuse(Throwable)}, for a failure that the program may yet handle. The taker gets
   * it wherever the program has not. It must only queue work, and must not hold on to the error.
   */
  public void excuse(Throwable error, Consumer<Throwable> taker) {
    excused.putIfAbsent(error, taker);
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

  /** Notes an error that goes where nobody may look. A test must see it if it is an assertion. */
  public void handedOn(@Nullable Throwable error) {
    if (error instanceof AssertionError) {
      overlooked(error);
    }
  }

  boolean hasExcused(Throwable error) {
    return excused.containsKey(error);
  }

  /**
   * Offers an error that nothing has handled, and returns whether a server has taken it.
   *
   * @param owner the request or connection whose work has failed, if any
   */
  boolean isTaken(Throwable error, Scope.@Nullable FailureTaker owner) {
    Consumer<Throwable> taker = excused.get(error);
    if (taker != null) {
      taker.accept(error);
    }
    return (owner != null && owner.take(error)) || taker != null;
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
    return fatal && listenerFailed;
  }

  private void unhandled(Throwable error) {
    if (test != null) {
      test.accept(error);
      return;
    }
    if (!fatal) {
      log(error);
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

  /** A log that fails must not end the loop, nor lose the error. */
  private void log(Throwable error) {
    try {
      String message = "Unhandled error on loop " + loopName + ", which carries on";
      try {
        System.getLogger("io.phaseloop").log(Level.ERROR, message, error);
      } catch (Throwable fromLog) {
        System.err.println(message + ". Logging it failed with " + fromLog);
        error.printStackTrace();
      }
      speechless = false;
    } catch (Throwable unprintable) {
      sayWithoutMemory();
    }
  }

  /** Once for each run of errors that could not be printed. */
  private void sayWithoutMemory() {
    if (!speechless) {
      speechless = true;
      try {
        System.err.write(lastResort, 0, lastResort.length);
      } catch (Throwable broken) {
        // There is nobody left to tell.
      }
    }
  }

  @SuppressWarnings("ReferenceEquality") // A throwable must not suppress itself.
  private static void suppress(Throwable main, Throwable other) {
    try {
      if (main != other) {
        main.addSuppressed(other);
      }
    } catch (OutOfMemoryError full) {
      // The main error is still reported.
    }
  }
}
