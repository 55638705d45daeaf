package io.phaseloop.internal.timer;

import io.phaseloop.internal.handoff.Backoff;
import io.phaseloop.internal.handoff.Doorbell;
import io.phaseloop.internal.handoff.Inbox;
import io.phaseloop.internal.handoff.InboxGate;
import io.phaseloop.internal.handoff.LoopTask;
import io.phaseloop.internal.util.Nanos;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A loop's clock and all its timers, and the timers phase.
 *
 * <p>Node's timers, and those that Netty sets on the loop, are in a store that only the loop
 * touches; another thread cancels one through an inbox. The rest are {@link SharedTimers}, and keep
 * their place among tasks as in a {@code ScheduledThreadPoolExecutor}: while one is set, the
 * schedulers' tasks are stamped with the time, and a timer runs just before the first task that was
 * queued after its deadline.
 *
 * <p>Methods belong to the loop's thread unless they say otherwise.
 */
public final class Timers {
  /** How many cancels from other threads may wait before a napping loop is woken to apply them. */
  private static final int LONGEST_BACKLOG = 8192;

  /** The least time between two {@linkplain #markPlace marks} for the same overdue timer. */
  private static final long MARK_PERIOD_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

  private final TimerWheel store = new TimerWheel();
  private final SharedTimers shared;
  private final TimerHost host;
  private final LongSupplier clock;
  private final long originNanos;
  private final Doorbell doorbell;
  private final Inbox<TimerNode> inbox;

  /**
   * Each store numbers a new timer above the last number of both stores, as in a Lamport clock. So
   * of two timers with one deadline, the one that was set first fires first.
   */
  long lastSequence;

  private long markedAtNanos;
  private int referenced;
  private boolean heardFromOutside;
  private boolean inboxCollected;
  private boolean closed;

  public Timers(TimerHost host, LongSupplier clock, InboxGate gate, Doorbell doorbell) {
    this.host = host;
    this.clock = clock;
    this.originNanos = clock.getAsLong();
    this.inbox = new Inbox<>(gate);
    this.shared = new SharedTimers(host, this, gate, doorbell);
    this.doorbell = doorbell;
  }

  /** Nanoseconds since the loop was made. Any thread. */
  public long nowNanos() {
    return Math.max(clock.getAsLong() - originNanos, 0);
  }

  /** The clock's reading when the loop was made. Any thread. */
  public long originNanos() {
    return originNanos;
  }

  public SharedTimers shared() {
    return shared;
  }

  /** Sets a new timer from any thread, and returns false if the loop has closed. */
  public boolean schedule(TimerNode timer, long delayNanos) {
    boolean inLoop = host.inLoop();
    if (!inLoop && timer.waitsForTasks()) {
      return scheduleShared(timer, delayNanos);
    }
    host.noteOrigin(timer);
    long deadlineNanos = Nanos.after(nowNanos(), delayNanos);
    if (inLoop) {
      setAt(timer, deadlineNanos);
      return !closed;
    }
    timer.deadlineNanos = deadlineNanos;
    boolean accepted = inbox.offer(timer);
    doorbell.ring();
    return accepted;
  }

  /** Like {@link #schedule}, for a timer that is one of the {@link SharedTimers}. */
  public boolean scheduleShared(TimerNode timer, long delayNanos) {
    host.noteOrigin(timer);
    timer.shared = true;
    timer.deadlineNanos = Nanos.after(nowNanos(), delayNanos);
    return shared.set(timer);
  }

  /** Runs a shared timer as a task, from any thread, and returns false if the loop has closed. */
  public boolean scheduleNow(TimerNode timer) {
    host.noteOrigin(timer);
    timer.shared = true;
    timer.deadlineNanos = nowNanos();
    shared.expect(timer.deadlineNanos);
    return host.offerCancellable(timer);
  }

  /** Sets or moves a timer, unless it was cancelled. A shared one must have fired. */
  public void setAt(TimerNode timer, long deadlineNanos) {
    if (timer.shared) {
      timer.deadlineNanos = deadlineNanos;
      if (!shared.set(timer)) {
        LoopTask.tellAbandoned(timer);
      }
      return;
    }
    remove(timer);
    timer.deadlineNanos = deadlineNanos;
    add(timer);
  }

  /**
   * Retires a timer for good, from any thread. Returns true only if it was still waiting, and so is
   * not running now.
   */
  public boolean cancel(TimerNode timer) {
    if (timer.isRetired()) {
      return false;
    }
    timer.retire();
    if (timer.shared) {
      return shared.cancel(timer);
    }
    if (host.inLoop()) {
      return remove(timer);
    }
    if (inbox.offer(timer)
        && doorbell.isAsleep()
        && (!doorbell.isNapping() || inbox.size() > LONGEST_BACKLOG)) {
      doorbell.ring();
    }
    return false;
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
    for (int tries = 0; !admitOwn(); tries++) {
      Backoff.pause(tries);
    }
    List<TimerNode> all = store.snapshot();
    shared.runNow(timers -> all.addAll(timers.stored()));
    return all;
  }

  /** The referenced timers in the order they will fire, each with the nanoseconds it has left. */
  public void forEachReferenced(ObjLongConsumer<TimerNode> action) {
    List<TimerNode> timers = snapshot();
    long nowNanos = nowNanos();
    timers.stream()
        .filter(timer -> !timer.unreferenced && !timer.isRetired())
        .sorted(
            Comparator.<TimerNode>comparingLong(timer -> timer.deadlineNanos)
                .thenComparingLong(timer -> timer.sequence))
        .forEach(timer -> action.accept(timer, Math.max(timer.deadlineNanos - nowNanos, 0)));
  }

  /** The number of timers in the stores. */
  public int size() {
    return store.size() + shared.size();
  }

  public boolean keepsAlive() {
    return anyReferenced() || !inbox.isEmpty();
  }

  public boolean anyReferenced() {
    return referenced > 0 || !shared.isEmpty();
  }

  /** No timer is due before this. One that was cancelled may still count. */
  public long earliestDeadlineNanos() {
    return Math.min(store.earliestDeadlineNanos(), shared.earliestNanos());
  }

  /** Whether another thread has cancelled one of the loop's own timers since this was asked. */
  public boolean takeHeardFromOutside() {
    boolean heard = heardFromOutside;
    heardFromOutside = false;
    return heard;
  }

  /** The timers phase. */
  public void runDue() {
    if (store.size() == 0 && inbox.isEmpty() && !shared.mayHaveAny()) {
      return;
    }
    // Read the clock before the inboxes, so that every timer set before this time takes part.
    long nowNanos = nowNanos();
    admit();
    TimerNode own = store.firstDue(nowNanos);
    if (own == null && !shared.mayBeDue(nowNanos)) {
      return;
    }
    boolean tasksWait = host.hasTasks();
    // A timer set during the phase waits for the next, even if it is due: I/O must get its turn.
    long lastInTime = Math.max(lastSequence, shared.lastSequence);
    for (; ; own = store.size() == 0 ? null : store.firstDue(nowNanos)) {
      own = own != null && own.sequence <= lastInTime ? own : null;
      TimerNode first =
          tasksWait || !shared.mayBeDue(nowNanos)
              ? null
              : shared.takeDue(nowNanos, lastInTime, own);
      if (first != null) {
        host.fire(first);
      } else if (own != null) {
        fire(own, tasksWait);
      } else {
        break;
      }
    }
    if (tasksWait && shared.mayBeDue(nowNanos) && host.hasOwnTasks()) {
      markPlace(nowNanos);
    }
  }

  /** The shared timer that goes before a task with this stamp, taken out of the store. */
  public @Nullable TimerNode takeDueBy(long stampNanos) {
    return shared.mayBeDue(stampNanos) && !host.isClosing()
        ? shared.takeDue(stampNanos, Long.MAX_VALUE, null)
        : null;
  }

  /**
   * Queues an empty task that is stamped with the present time. A due shared timer runs before the
   * first task with a later stamp. Tasks from {@code execute} have no stamp, so without this mark a
   * steady flow of them would hold the timer back for ever.
   */
  private void markPlace(long nowNanos) {
    long dueNanos = shared.firstDueNanos(nowNanos);
    if (dueNanos != Nanos.NEVER
        && (dueNanos > markedAtNanos || nowNanos - markedAtNanos >= MARK_PERIOD_NANOS)) {
      LoopTask mark =
          new LoopTask() {
            @Override
            public void run() {}
          };
      mark.deadlineNanos = nowNanos;
      host.offerCancellable(mark);
      markedAtNanos = nowNanos;
    }
  }

  private void fire(TimerNode timer, boolean tasksWait) {
    if (tasksWait && timer.waitsForTasks()) {
      // Queue before removing, so that running out of memory loses no timer.
      host.offerCancellable(timer);
      remove(timer);
    } else {
      remove(timer);
      if (!timer.isRetired()) {
        host.fire(timer);
      }
    }
  }

  /** Takes in what other threads have queued, and returns false if more is on its way. */
  public boolean admit() {
    shared.admit();
    return admitOwn();
  }

  private boolean admitOwn() {
    if (inboxCollected || inbox.isEmpty()) {
      return true;
    }
    heardFromOutside = true;
    TimerNode timer;
    for (int left = inbox.size(); left > 0 && (timer = inbox.poll()) != null; left--) {
      apply(timer);
    }
    return inbox.isEmpty();
  }

  /** Drops every timer that is set. */
  public void abandonAll() {
    for (TimerNode timer : snapshot()) {
      abandon(timer);
    }
  }

  /** See {@link Inbox#seal}. */
  public void sealInbox() {
    inboxCollected = true;
    inbox.seal();
    shared.sealInbox();
  }

  /** Drops every timer, and all that are set later. The gate must be shut. */
  public void close() {
    closed = true;
    inboxCollected = true;
    inbox.collect(this::apply);
    shared.close();
    abandonAll();
  }

  private void apply(TimerNode timer) {
    if (timer.isRetired()) {
      remove(timer);
    } else {
      add(timer);
    }
  }

  private void add(TimerNode timer) {
    if (timer.isRetired()) {
      return;
    }
    if (closed) {
      abandon(timer);
      return;
    }
    timer.sequence = lastSequence = Math.max(lastSequence, shared.lastSequence) + 1;
    store.add(timer);
    if (!timer.unreferenced) {
      referenced++;
    }
  }

  private boolean remove(TimerNode timer) {
    if (timer.slot == TimerNode.NOT_STORED) {
      return false;
    }
    store.remove(timer);
    if (!timer.unreferenced) {
      referenced--;
    }
    return true;
  }

  private void abandon(TimerNode timer) {
    if (timer.shared) {
      shared.runNow(timers -> timers.drop(timer));
    } else {
      timer.retire();
      remove(timer);
    }
    LoopTask.tellAbandoned(timer);
  }
}
