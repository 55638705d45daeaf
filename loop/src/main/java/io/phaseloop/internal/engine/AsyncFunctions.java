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
    /** Has an action run when the body ends, and returns what takes that back. */
    Runnable atEnd(Runnable action);

    /** Grows with each call, so a function's is greater than its caller's. */
    long serial();

    /** What makes the body's present await throw because the loop is closing, if it still waits. */
    Runnable canceller();

    /** What the body is, for people. */
    String describe();

    boolean isSuspended();

    /** The line of users' code at which the body, which must be suspended, awaits. */
    Optional<StackTraceElement> suspendedAt();
  }

  /** Each round ends one await of each function. A body that keeps retrying gets no more. */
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

  /** Makes a call the running one, and returns the one to go back to by the same method. */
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
