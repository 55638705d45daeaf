package io.phaseloop.internal.engine;

import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The line of users' code that created each timer, handle, job or stream, for {@code keptAliveBy}
 * and error messages. Only a loop in debug mode has this table, so the objects themselves need no
 * field for it. Thread-safe.
 */
public final class CreationSites {
  private static final StackWalker WALKER =
      StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);

  /** A search of the stack stops at these. Users' frames below them only started the loop. */
  private static final Set<Class<?>> CALLERS_OF_CALLBACKS =
      Set.of(Drain.class, PollPhase.class, Lifecycle.class);

  private final Map<Object, StackTraceElement> frames =
      Collections.synchronizedMap(new WeakHashMap<>());

  /** The jobs in flight, with their descriptions. The loop's thread owns it. */
  final Map<Completion, String> jobs = new LinkedHashMap<>();

  private final Predicate<String> isUsers;

  CreationSites(Predicate<String> isUsers) {
    this.isUsers = isUsers;
  }

  public void jobBegan(Completion job, String description) {
    jobs.put(job, description);
    note(job);
  }

  public void jobEnded(Completion job) {
    jobs.remove(job);
  }

  /** Null if no code of users was on the stack. */
  public @Nullable StackTraceElement of(Object thing) {
    return frames.get(thing);
  }

  void note(Object thing) {
    WALKER
        .walk(
            stack ->
                stack
                    .takeWhile(frame -> !callsCallbacks(frame.getDeclaringClass()))
                    .filter(frame -> isUsers.test(frame.getClassName()))
                    .findFirst())
        .ifPresent(frame -> frames.put(thing, frame.toStackTraceElement()));
  }

  private static boolean callsCallbacks(Class<?> type) {
    return CALLERS_OF_CALLBACKS.contains(type) || TestDriver.class.isAssignableFrom(type);
  }

  /**
   * Attaches the thing's creation site to its error, unless the error already has one from where it
   * first arose.
   */
  void explain(Throwable error, Object thing) {
    StackTraceElement frame = frames.get(thing);
    if (frame != null
        && Arrays.stream(error.getSuppressed()).noneMatch(StartedAt.class::isInstance)) {
      error.addSuppressed(new StartedAt(frame));
    }
  }

  void inherit(Object thing, Object maker) {
    StackTraceElement frame = frames.get(maker);
    if (frame != null) {
      frames.put(thing, frame);
    }
  }

  /** Shows in an error's stack trace. It is never thrown. */
  private static final class StartedAt extends Exception {
    private static final long serialVersionUID = 1L;

    StartedAt(StackTraceElement frame) {
      super("The operation that failed was started here");
      setStackTrace(new StackTraceElement[] {frame});
    }
  }
}
