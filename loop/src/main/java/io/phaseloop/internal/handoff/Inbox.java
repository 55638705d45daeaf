package io.phaseloop.internal.handoff;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jctools.queues.varhandle.MpscUnboundedVarHandleArrayQueue;
import org.jspecify.annotations.Nullable;

/**
 * A lock-free queue from any thread to the loop, in which an item is either taken or refused, never
 * lost, even in a race with the loop's end.
 *
 * <p>A producer offers, then reads the gate. The loop shuts the gate, then collects what is queued.
 * So a producer that sees the gate open knows that its item will be collected. One that sees it
 * shut finds out under the gate's lock, which is used only at the end of a loop's life.
 */
public class Inbox<T> {
  private static final int CHUNK_SIZE = 1024;

  private final MpscUnboundedVarHandleArrayQueue<T> queue =
      new MpscUnboundedVarHandleArrayQueue<>(CHUNK_SIZE);
  private final InboxGate gate;

  /** Items that came after the collection, until their producers look. Guarded by the gate. */
  private @Nullable List<T> late;

  public Inbox(InboxGate gate) {
    this.gate = gate;
  }

  /** Queues an item from any thread, and returns false if the loop will never take it. */
  public boolean offer(T item) {
    if (gate.looksShut() && gate.isShut()) {
      return false;
    }
    queue.offer(item);
    return !gate.looksShut() || wasInTime(item);
  }

  /** The next item; null also if its producer has claimed a slot and not yet filled it. */
  public @Nullable T poll() {
    return queue.relaxedPoll();
  }

  /** Like {@link #poll()}, leaving the item there. */
  public @Nullable T peek() {
    return queue.relaxedPeek();
  }

  /**
   * Whether no offer has begun. The raw indexes count an offer that is adding a chunk, which the
   * queue's own {@code isEmpty} does not. Every offer therefore shows here from its compare-and-set
   * on, and producers need no further fence before they check for a sleeping loop.
   */
  public boolean isEmpty() {
    return queue.lvProducerIndex() == queue.lvConsumerIndex();
  }

  public int size() {
    return queue.size();
  }

  /** How many offers have begun. Cheap for a thread that has just made one. */
  public long offers() {
    return queue.currentProducerIndex();
  }

  /** How many items have been taken. Any thread. */
  public long polls() {
    return queue.currentConsumerIndex();
  }

  /** Takes every item that was accepted. The loop calls this once, after the gate has shut. */
  public void collect(Consumer<? super T> taker) {
    List<T> accepted = new ArrayList<>();
    synchronized (gate) {
      if (late == null) {
        moveTo(accepted);
        seal();
      }
    }
    accepted.forEach(taker);
  }

  /**
   * Leaves whatever is queued from now on to its producers, who are refused. The loop holds the
   * lock of the shut gate, has just seen the queue empty, and never polls again.
   */
  public void seal() {
    late = new ArrayList<>();
  }

  private boolean wasInTime(T item) {
    synchronized (gate) {
      if (late == null) {
        return true;
      }
      moveTo(late);
      for (int i = 0; i < late.size(); i++) {
        if (late.get(i) == item) {
          late.remove(i);
          return false;
        }
      }
      return true;
    }
  }

  private void moveTo(List<T> items) {
    for (T item; (item = queue.poll()) != null; ) {
      items.add(item);
    }
  }
}
