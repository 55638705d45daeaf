package io.phaseloop.internal.timer;

import io.phaseloop.internal.handoff.Backoff;
import io.phaseloop.internal.handoff.Doorbell;
import io.phaseloop.internal.handoff.Inbox;
import io.phaseloop.internal.handoff.InboxGate;
import io.phaseloop.internal.util.Nanos;
import io.phaseloop.internal.util.VarHandles;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The timers that any thread may set and cancel without the loop's help: the schedulers' timers,
 * and Netty's from other threads. A cancel therefore frees its timer even while one long callback
 * holds the loop, and a far deadline wakes nobody.
 *
 * <p>A try-lock, called <em>the flag</em> here, guards the store. A thread tries it once and, if
 * another has it, leaves its request in an inbox that the next holder empties. No user's code runs
 * under the flag. Only two kinds of thread wait for it: the loop when a timer may be due, and a
 * producer that finds the inbox flooded, which gives its core to a holder that the system has
 * descheduled.
 */
public final class SharedTimers {
  /** Work on several timers at once. It runs on any thread that holds the flag. */
  public interface Chore {
    void run(SharedTimers timers);
  }

  private static final int FLOODED_BACKLOG = 512;

  /** Reading the inbox's size costs a cache miss, so only one offer in this many does it. */
  private static final int OFFERS_PER_LOOK = 32;

  private static final VarHandle LOCKED =
      VarHandles.handle(MethodHandles.lookup(), "locked", int.class);

  private final TimerWheel store = new TimerWheel();
  private final TimerHost host;
  private final Timers timers;
  private final InboxGate gate;
  private final Doorbell doorbell;
  private final Inbox<Object> inbox;

  private volatile int locked;

  /**
   * No timer is due before this. A holder lowers it; only the loop raises it, once that time has
   * come. So timeouts that keep being set and cancelled wake the loop once per delay.
   */
  private volatile long earliestNanos = Nanos.NEVER;

  // Guarded by the flag.
  long lastSequence;
  private boolean inboxCollected;
  private boolean closed;

  SharedTimers(TimerHost host, Timers timers, InboxGate gate, Doorbell doorbell) {
    this.host = host;
    this.timers = timers;
    this.gate = gate;
    this.doorbell = doorbell;
    this.inbox = new Inbox<>(gate);
  }

  /** Sets a timer that is not in the store, and returns false if the loop has closed. */
  boolean set(TimerNode timer) {
    if (earliestNanos == Nanos.NEVER) {
      // Before the timer is stored: if no thread can be had, later timers would not ring for one.
      doorbell.startIfUnstarted();
    }
    if (!tryLock()) {
      return post(timer);
    }
    try {
      add(timer);
      return !closed;
    } finally {
      unlock();
    }
  }

  /** Takes a retired timer out. Returns true only if it surely had not been fired. */
  boolean cancel(TimerNode timer) {
    if (!tryLock()) {
      post(timer);
      return false;
    }
    try {
      return remove(timer);
    } finally {
      unlockAfterRemoval();
    }
  }

  /** Runs a chore now or, if another thread is in the way, very soon. Any thread. */
  public void submit(Chore chore) {
    if (!tryLock()) {
      post(chore);
      return;
    }
    try {
      chore.run(this);
    } finally {
      unlockAfterRemoval();
    }
  }

  /** Runs a chore before it returns. The loop's thread only. */
  public void runNow(Chore chore) {
    lock();
    try {
      chore.run(this);
    } finally {
      unlock();
    }
  }

  /** For a chore: the timers in the store, in no order. */
  public List<TimerNode> stored() {
    return store.snapshot();
  }

  /** For a chore: cancels a timer. */
  public void drop(TimerNode timer) {
    timer.retire();
    remove(timer);
  }

  /** No timer is due before this, except for those that {@link #admit()} has yet to take in. */
  long earliestNanos() {
    return earliestNanos;
  }

  /**
   * Starts the stamping of tasks, for a periodic timer whose first run is queued as a task and so
   * never enters the store.
   */
  void expect(long deadlineNanos) {
    if (earliestNanos == Nanos.NEVER) {
      submit(self -> setEarliest(Math.min(earliestNanos, deadlineNanos)));
    }
  }

  /** Raises {@link #earliestNanos()} past the timers that were cancelled. */
  public void refresh() {
    runNow(self -> setEarliest(store.earliestDeadlineNanos()));
  }

  /** Exact on the loop's thread, unless another is changing it. */
  int size() {
    return store.size();
  }

  /**
   * Reads inbox, flag and store in the order that a timer passes them, so one in transit is seen in
   * at least one.
   */
  boolean isEmpty() {
    return (inboxCollected || inbox.isEmpty()) && locked == 0 && store.size() == 0;
  }

  /** Whether {@link #takeDue} could find anything at any time. */
  boolean mayHaveAny() {
    return earliestNanos != Nanos.NEVER || !inbox.isEmpty();
  }

  /** Takes in what waits in the inbox. Whoever posts a timer after this wakes the loop for it. */
  void admit() {
    if (!inboxCollected && !inbox.isEmpty()) {
      lock();
      unlock();
    }
  }

  boolean mayBeDue(long nanos) {
    return !inbox.isEmpty() || earliestNanos <= nanos;
  }

  /** The deadline of the first timer if it is due by this time, or else {@link Nanos#NEVER}. */
  long firstDueNanos(long byNanos) {
    lock();
    try {
      TimerNode first = firstDue(byNanos);
      return first == null ? Nanos.NEVER : first.deadlineNanos;
    } finally {
      unlock();
    }
  }

  /**
   * Takes the first timer out for the loop to run, if it is due by this time.
   *
   * @param lastInTime the sequence after which a timer must wait, and hold back those behind it
   * @param rival a timer of the loop's own store, which goes first if it is earlier
   */
  @Nullable TimerNode takeDue(long byNanos, long lastInTime, @Nullable TimerNode rival) {
    lock();
    try {
      TimerNode first = firstDue(byNanos);
      if (first == null
          || first.sequence > lastInTime
          || (rival != null && rival.isBefore(first))) {
        return null;
      }
      remove(first);
      return first;
    } finally {
      unlock();
    }
  }

  /**
   * Stands in for a loop that may be stuck: empties the inbox, and gives the taker the timers that
   * were due by this time and may run on another loop. Any thread.
   */
  public void relieve(long dueByNanos, @Nullable Consumer<TimerNode> taker) {
    if (!mayBeDue(dueByNanos) || !tryLock()) {
      return;
    }
    try {
      TimerNode timer;
      while (taker != null && (timer = store.firstDueNotHeld(dueByNanos)) != null) {
        if (timer.mayMove()) {
          // Hand over before removing, so that running out of memory loses no timer.
          taker.accept(timer);
          remove(timer);
        } else {
          store.hold(timer);
        }
      }
    } finally {
      unlockAfterRemoval();
    }
  }

  /** See {@link Inbox#seal}. */
  void sealInbox() {
    inboxCollected = true;
    inbox.seal();
  }

  /** Refuses every timer that is set from now on. The gate must be shut. */
  void close() {
    runNow(
        self -> {
          inboxCollected = true;
          inbox.collect(this::apply);
          closed = true;
        });
  }

  private @Nullable TimerNode firstDue(long byNanos) {
    TimerNode first = store.firstDue(byNanos);
    if (first == null && earliestNanos <= byNanos) {
      setEarliest(store.earliestDeadlineNanos());
    }
    return first;
  }

  private void setEarliest(long nanos) {
    earliestNanos = nanos;
    host.sharedTimersSet(nanos != Nanos.NEVER);
  }

  /** Leaves a request for the next holder, and returns false if the loop has closed. */
  private boolean post(Object request) {
    if (!inbox.offer(request)) {
      if (!host.inLoop() || closed) {
        return false;
      }
      runNow(self -> apply(request)); // A loop that is closing still takes its own.
      return !closed;
    }
    boolean flooded =
        (inbox.offers() & (OFFERS_PER_LOOK - 1)) == 0 && inbox.size() > FLOODED_BACKLOG;
    while (!tryLock()) {
      if (!flooded || gate.looksShut()) {
        wakeIfNeeded(request);
        return true;
      }
      Backoff.standBack();
    }
    try {
      applyInbox(flooded);
    } finally {
      unlockAfterRemoval();
    }
    return true;
  }

  /**
   * The flag's holder may have emptied the inbox before this request came. So wake the loop if the
   * request cannot wait until it wakes by itself.
   */
  private void wakeIfNeeded(Object request) {
    if (doorbell.isAsleep()
        && (host.endsWhenIdle()
            || (request instanceof TimerNode timer
                && timer.deadlineNanos < doorbell.sleepUntilNanos()))) {
      doorbell.ring();
    }
  }

  /**
   * Once the gate is shut, only the loop gets the flag. Other threads then go through the inbox,
   * which settles whether they were in time.
   */
  private boolean tryLock() {
    if (!LOCKED.compareAndSet(this, 0, 1)) {
      return false;
    }
    if (gate.looksShut() && !host.inLoop()) {
      unlock();
      return false;
    }
    if (!inbox.isEmpty()) {
      applyInboxOrUnlock(false);
    }
    return true;
  }

  /** Also takes in every request that was made before this call, so that none is overtaken. */
  private void lock() {
    for (int tries = 0; locked != 0 || !LOCKED.compareAndSet(this, 0, 1); tries++) {
      Backoff.pause(tries);
    }
    if (!inbox.isEmpty()) {
      applyInboxOrUnlock(true);
    }
  }

  private void unlock() {
    LOCKED.setRelease(this, 0);
  }

  /** Unlocks, and wakes a loop that ends when idle if its last timer is gone. */
  private void unlockAfterRemoval() {
    boolean emptied = store.size() == 0;
    unlock();
    if (!inbox.isEmpty() && tryLock()) {
      // A cancel that came meanwhile would otherwise wait for the next request.
      emptied = store.size() == 0;
      unlock();
    }
    if (emptied && host.endsWhenIdle()) {
      VarHandle.fullFence();
      doorbell.ring();
    }
  }

  private void applyInboxOrUnlock(boolean waits) {
    try {
      applyInbox(waits);
    } catch (Throwable noMemory) {
      unlock();
      throw noMemory;
    }
  }

  /**
   * Applies the queued requests. A producer that is half-way through its offer hides those behind
   * it; if {@code waits}, this waits for that producer, and otherwise stops there.
   */
  private void applyInbox(boolean waits) {
    int left = inboxCollected ? 0 : Math.max(inbox.size(), 1);
    for (int tries = 0; left > 0 && !inbox.isEmpty(); ) {
      Object request = inbox.peek();
      if (request != null) {
        apply(request); // Apply before polling, so that running out of memory loses no request.
        inbox.poll();
        left--;
      } else if (waits) {
        Backoff.pause(tries++);
      } else {
        return;
      }
    }
  }

  /** A posted timer is a request to cancel it if it is retired, and otherwise to set it. */
  private void apply(Object request) {
    if (!(request instanceof TimerNode timer)) {
      ((Chore) request).run(this);
    } else if (timer.isRetired()) {
      remove(timer);
    } else {
      add(timer);
    }
  }

  private void add(TimerNode timer) {
    if (closed || timer.isRetired()) {
      timer.retire();
      return;
    }
    timer.sequence = lastSequence = Math.max(lastSequence, timers.lastSequence) + 1;
    store.add(timer);
    if (!timer.entering()) {
      store.remove(timer);
      timer.retire();
    } else if (timer.deadlineNanos < earliestNanos) {
      setEarliest(timer.deadlineNanos);
      if (doorbell.isAsleep() && timer.deadlineNanos < doorbell.sleepUntilNanos()) {
        doorbell.ring();
      }
    }
  }

  private boolean remove(TimerNode timer) {
    if (timer.slot == TimerNode.NOT_STORED) {
      return false;
    }
    store.remove(timer);
    timer.left();
    return true;
  }
}
