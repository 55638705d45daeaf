package io.phaseloop.stream;

import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** The callbacks of a stream's writes, in the order of the writes. The loop's thread owns it. */
final class WriteCallbacks {
  private final AbstractStream stream;
  private final ArrayDeque<Waiter> waiters = new ArrayDeque<>(2);

  WriteCallbacks(AbstractStream stream) {
    this.stream = stream;
  }

  void add(long writeNumber, Callback callback) {
    waiters.add(new Waiter(writeNumber, callback));
  }

  void remove(long writeNumber) {
    waiters.removeIf(waiter -> waiter.writeNumber == writeNumber);
  }

  /** Calls and removes the callbacks of the writes up to this number. */
  void call(long through, @Nullable Throwable outcome) {
    for (Waiter next; (next = waiters.peek()) != null && next.writeNumber <= through; ) {
      waiters.remove();
      stream.call(next.callback, outcome);
    }
  }

  boolean isEmpty() {
    return waiters.isEmpty();
  }

  private record Waiter(long writeNumber, Callback callback) {}
}
