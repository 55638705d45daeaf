package io.phaseloop.internal.engine;

import io.phaseloop.internal.util.HeldMonitors;
import io.phaseloop.internal.util.MemberList;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A loop's async functions: the one that runs, and those that wait. The loop's thread owns it. */
public final class AsyncFunctions {
  /** One call of an async function. */
  public interface Call {
    /** Has an action run when the body ends. Returns a function that removes the action again. */
    Runnable atEnd(Runnable action);

    /** Grows with each call, so a function's is greater than its caller's. */
    long serial();

    /**
     * Returns a task that makes the body's current await throw because the loop is closing. The
     * task does nothing if that await has ended by then.
     */
    Runnable canceller();

    /** Names the function, for reports. */
    String describe();

    boolean isSuspended();

    /** The line of users' code at which the body, which must be suspended, awaits. */
    Optional<StackTraceElement> suspendedAt();
  }

  /**
   * A closing loop makes each function's await throw, once per round. A body that catches that and
   * awaits again would go on for ever, so the rounds are limited.
   */
  private static final int MOST_CANCEL_ROUNDS = 16;

  /** Weak, since a function whose promise nothing can settle any more is garbage, as in Node. */
  private final MemberList<Entry> waiting = new MemberList<>();

  private final ReferenceQueue<Call> collected = new ReferenceQueue<>();
  private @Nullable HeldMonitors monitors;
  private @Nullable Call running;
  private long started;

  public long nextSerial() {
    return started++;
  }

  /** The innermost function on the stack. */
  public @Nullable Call running() {
    return running;
  }

  /** Like {@link #running()}, for an operation that is about to await. */
  public Call require(String operation) {
    Call call = running;
    if (call == null) {
      throw new IllegalStateException(
          ("%s was called outside an async function. Wrap the code in Promise.async(() -> ...);"
                  + " a callback, such as a timer's or then's, needs one of its own")
              .formatted(operation));
    }
    return call;
  }

  /**
   * Makes a call the running one. Returns the previous one, to be passed here when the call stops.
   */
  public @Nullable Call enter(@Nullable Call call) {
    Call outer = running;
    running = call;
    return outer;
  }

  /** Comes just before the running function is suspended. */
  public void prepareToSuspend() {
    if (HeldMonitors.MOVE_WITH_CONTINUATION) {
      if (monitors == null) {
        monitors = new HeldMonitors();
      }
      monitors.tieToThread();
    }
  }

  /** Lists a call until its entry is removed. */
  public Entry add(Call call) {
    for (Reference<?> dead; (dead = collected.poll()) != null; ) {
      ((Entry) dead).remove();
    }
    return new Entry(call);
  }

  /** The calls that have had to wait and have not ended. */
  public List<Call> snapshot() {
    List<Call> calls = new ArrayList<>();
    for (Entry entry : waiting.snapshot()) {
      Call call = entry.get();
      if (call != null) {
        calls.add(call);
      }
    }
    return calls;
  }

  /**
   * Unwinds the suspended functions of a closing loop, so that their {@code finally} blocks run.
   *
   * @param finishWork runs what those blocks have started
   */
  void cancelAll(Drain drain, Runnable finishWork) {
    for (int round = 0; round < MOST_CANCEL_ROUNDS && !waiting.isEmpty(); round++) {
      // Innermost first, as a stack unwinds.
      snapshot().stream()
          .sorted(Comparator.comparingLong(Call::serial).reversed())
          .map(Call::canceller)
          .toList()
          .forEach(drain::call);
      finishWork.run();
    }
  }

  /** A call's place in the list. */
  public final class Entry extends WeakReference<Call> {
    private final MemberList.Entry<Entry> place;

    private Entry(Call call) {
      super(call, collected);
      place = waiting.add(this);
    }

    public void remove() {
      place.remove();
    }
  }
}
