package io.phaseloop.internal.engine;

import io.phaseloop.internal.util.Nanos;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/**
 * A loop's clock and all its timers, and the timers phase.
 *
 * <p>Other threads set and cancel through an inbox of their own, which is emptied before any timer
 * fires. They wake the loop only if they must: for a deadline before its planned waking, for a long
 * backlog, or for a cancel that it would otherwise not see soon. Methods belong to the loop's
 * thread unless they say otherwise.
 */
public final class Timers {
  /** The backlog at which a sleeping loop is woken to take it in. */
  private static final int LONGEST_BACKLOG = 8192;

  private final TimerWheel store = new TimerWheel();
  private final Engine engine;
  private final LongSupplier clock;
  private final long originNanos;
  private final Doorbell doorbell;
  private final Tasks tasks;
  private final Drain drain;
  private final TimerInbox inbox;
  private final Consumer<Object> applier = this::apply;

  private long nextSequence;
  private int referenced;
  private boolean heardFromOutside;
  private boolean inboxCollected;
  private boolean closed;

  Timers(
      Engine engine, LongSupplier clock, Gate gate, Doorbell doorbell, Tasks tasks, Drain drain) {
    this.engine = engine;
    this.clock = clock;
    this.originNanos = clock.getAsLong();
    this.inbox = new TimerInbox(gate);
    this.doorbell = doorbell;
    this.tasks = tasks;
    this.drain = drain;
  }

  /** Nanoseconds since the loop was made. Any thread. */
  public long nowNanos() {
    return Math.max(clock.getAsLong() - originNanos, 0);
  }

  /** The clock's reading when the loop was made. Any thread. */
  public long originNanos() {
    return originNanos;
  }

  /** Sets a new timer from any thread, and returns false if the loop has closed. */
  public boolean schedule(TimerNode timer, long delayNanos) {
    engine.noteOrigin(timer);
    long deadlineNanos = Nanos.after(nowNanos(), delayNanos);
    if (engine.inLoop()) {
      setAt(timer, deadlineNanos);
      return !closed;
    }
    timer.deadlineNanos = deadlineNanos;
    timer.sequence = TimerNode.ON_ITS_WAY;
    timer.setState(TimerNode.QUEUED);
    if (!inbox.offer(timer)) {
      return false;
    }
    if (doorbell.isAsleep()
        && (deadlineNanos < doorbell.sleepUntilNanos() || inbox.backlog() > LONGEST_BACKLOG)) {
      doorbell.ring();
    }
    return true;
  }

  /** Runs a new timer as a task, from any thread, and returns false if the loop has closed. */
  public boolean scheduleNow(TimerNode timer) {
    engine.noteOrigin(timer);
    timer.deadlineNanos = nowNanos();
    return engine.tryExecute(timer);
  }

  /** Sets or moves a timer, unless it was cancelled. */
  public void setAt(TimerNode timer, long deadlineNanos) {
    if (!inboxCollected && !inbox.isEmpty()) {
      admit(); // Those were set first, which counts between equal deadlines.
    }
    remove(timer);
    timer.deadlineNanos = deadlineNanos;
    add(timer);
  }

  /** Retires a timer for good, from any thread. */
  public void cancel(TimerNode timer) {
    if (engine.inLoop()) {
      timer.setState(TimerNode.CANCELLED);
      remove(timer);
    } else if (timer.swapState(TimerNode.CANCELLED) == TimerNode.ADMITTED) {
      postChore(timer);
    }
  }

  /** Runs engine code that cancels timers: now if on the loop, else soon. Any thread. */
  public void tidy(Runnable chore) {
    if (engine.inLoop()) {
      chore.run();
    } else {
      postChore(chore);
    }
  }

  public void setReferenced(TimerNode timer, boolean isReferenced) {
    if (timer.unreferenced == isReferenced) {
      timer.unreferenced = !isReferenced;
      if (timer.slot != TimerNode.NOT_STORED) {
        referenced += isReferenced ? 1 : -1;
      }
    }
  }

  /** Every timer that is set, those from other threads included, in no order. */
  public List<TimerNode> snapshot() {
    while (!inboxCollected && !admit()) {
      Thread.onSpinWait();
    }
    return stored();
  }

  /** The timers in the store. A chore must use this: taking in the inbox would run the next one. */
  public List<TimerNode> stored() {
    return store.snapshot();
  }

  /** The number of timers in the store. */
  public int size() {
    return store.size();
  }

  boolean keepsAlive() {
    return referenced > 0 || !inbox.isEmpty();
  }

  boolean anyReferenced() {
    return referenced > 0;
  }

  long earliestDeadlineNanos() {
    return store.earliestDeadlineNanos();
  }

  /** Whether another thread has set or cancelled a timer since this was last asked. */
  boolean takeHeardFromOutside() {
    boolean heard = heardFromOutside;
    heardFromOutside = false;
    return heard;
  }

  /** The timers phase. */
  void runDue() {
    if (store.size() == 0 && inbox.isEmpty()) {
      return;
    }
    // In this order, every timer that was set before this moment takes part.
    long nowNanos = nowNanos();
    if (!admit()) {
      return;
    }
    TimerNode timer = store.firstDue(nowNanos);
    if (timer == null) {
      return;
    }
    boolean tasksWait = !tasks.isEmpty();
    // A timer set during the phase waits for the next, even if it is due: I/O must get its turn.
    long firstLate = nextSequence;
    for (; timer != null && timer.sequence < firstLate; timer = store.firstDue(nowNanos)) {
      fire(timer, tasksWait);
    }
    if (timer != null) {
      passMissedRuns(nowNanos, firstLate, tasksWait);
    }
  }

  /**
   * A scheduler's periodic task may fall behind without limit. Other kinds must not wait for it.
   */
  private void passMissedRuns(long nowNanos, long firstLate, boolean tasksWait) {
    for (TimerNode timer; (timer = store.firstDueNotHeld(nowNanos)) != null; ) {
      if (timer.waitsForMissedRuns()) {
        store.hold(timer);
      } else if (timer.sequence < firstLate) {
        fire(timer, tasksWait);
      } else {
        return;
      }
    }
  }

  private void fire(TimerNode timer, boolean tasksWait) {
    remove(timer);
    if (timer.isRetired()) {
      return;
    }
    if (tasksWait && timer.waitsForTasks()) {
      tasks.offerFromLoop(timer);
    } else {
      drain.call(timer);
    }
  }

  /**
   * Takes in what other threads have queued by now.
   *
   * @return false if a producer is half-way through an offer or a sweep, and items are stuck
   */
  boolean admit() {
    if (inbox.isEmpty()) {
      return true;
    }
    heardFromOutside = true;
    return inbox.takeAll(applier);
  }

  /** Drops every timer that is set. */
  void abandonAll() {
    for (TimerNode timer : snapshot()) {
      abandon(timer);
    }
  }

  /** See {@link Inbox#seal}. */
  void sealInbox() {
    inboxCollected = true;
    inbox.seal();
  }

  /** Drops every timer, and all that are set later. The gate must be shut. */
  void close() {
    closed = true;
    inboxCollected = true;
    inbox.collect(applier);
    abandonAll();
  }

  private void postChore(Object chore) {
    if (inbox.offer(chore)
        && doorbell.isAsleep()
        && (!doorbell.isNapping() || inbox.backlog() > LONGEST_BACKLOG)) {
      doorbell.ring();
    }
  }

  private void apply(Object item) {
    if (!(item instanceof TimerNode timer)) {
      ((Runnable) item).run();
    } else if (timer.tryAdmit()) {
      add(timer);
    } else {
      remove(timer);
    }
  }

  private void add(TimerNode timer) {
    if (timer.isRetired()) {
      return;
    }
    if (closed || !timer.entering()) {
      abandon(timer);
      return;
    }
    timer.sequence = nextSequence++;
    store.add(timer);
    if (!timer.unreferenced) {
      referenced++;
    }
  }

  private void remove(TimerNode timer) {
    if (timer.slot != TimerNode.NOT_STORED) {
      store.remove(timer);
      if (!timer.unreferenced) {
        referenced--;
      }
      timer.left();
    }
  }

  private void abandon(TimerNode timer) {
    timer.setState(TimerNode.CANCELLED);
    remove(timer);
    timer.abandon();
  }
}
