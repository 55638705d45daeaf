package io.phaseloop.internal.engine;

import io.phaseloop.internal.handoff.Doorbell;
import io.phaseloop.internal.handoff.InboxGate;
import io.phaseloop.internal.handoff.LoopTask;
import io.phaseloop.internal.probe.Probe;
import io.phaseloop.internal.timer.TimerNode;
import io.phaseloop.internal.timer.Timers;
import io.phaseloop.internal.util.Ring;
import java.util.concurrent.Future;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The queue behind {@code execute}: one FIFO, whoever submits. It is stored as two, so that the
 * loop's own submissions need no atomic operation. Everything in the local part is older than
 * everything in the inbox, because the loop uses the local part only while the inbox is empty.
 *
 * <p>A loop with siblings also has a {@link SharedQueue}, whose tasks it merges with these by age.
 * Methods belong to the loop's thread unless they say otherwise.
 */
public final class Tasks {
  /**
   * How long one poll phase runs tasks. Longer delays I/O and timers under a flood; shorter spends
   * more of that flood on polling.
   */
  private static final long BUDGET_NANOS = 250_000;

  /** The most tasks between two readings of the clock. */
  private static final int LONGEST_STRIDE = 64;

  /** The budget on virtual time, where the order must not depend on the machine's speed. */
  private static final int BUDGET_TASKS = 10_000;

  /** A loop has a backlog if its tasks wait longer than a wake-up costs, and more are queued. */
  private static final long BACKLOG_NANOS = 10_000;

  private static final int FEWEST_CANCELS_PER_SWEEP = 64;

  private final Ring<Object> local = new Ring<>();
  private final BatchingPause batchingPause = new BatchingPause();
  private final TaskInbox inbox;
  private final IntSupplier inboxSize;
  private final Timers timers;
  private final Doorbell doorbell;
  private final Drain drain;
  private final Faults faults;
  private boolean inboxCollected;
  private boolean refusing;
  private boolean counts;
  private int cancelsSinceSweep;

  /** Set once, before the loop is given work. */
  private volatile @Nullable SharedQueue siblings;

  /** Whether the last task came from the shared queue. Tasks with no stamp alternate with those. */
  private boolean tookShared;

  Tasks(InboxGate gate, Doorbell doorbell, Timers timers, Drain drain, Faults faults) {
    this.inbox = new TaskInbox(gate);
    this.inboxSize = inbox::size;
    this.timers = timers;
    this.doorbell = doorbell;
    this.drain = drain;
    this.faults = faults;
  }

  void join(SharedQueue queue) {
    siblings = queue;
  }

  /** Any thread. */
  @Nullable SharedQueue siblings() {
    return siblings;
  }

  boolean hasSiblings() {
    return siblings != null;
  }

  /** {@link #offerFromOutside}, for a task that may be cancelled. */
  boolean offerCancellable(LoopTask task) {
    if (!inbox.offer(task)) {
      return false;
    }
    inbox.lookForStall();
    doorbell.ring();
    return true;
  }

  /** Notes that a queued task was cancelled, and now and then drops such tasks. Any thread. */
  void noteCancel(boolean inLoop) {
    inbox.noteCancel();
    if (inLoop && ++cancelsSinceSweep > Math.max(local.size() / 2, FEWEST_CANCELS_PER_SWEEP)) {
      cancelsSinceSweep = 0;
      local.removeIf(LoopTask::isObsolete);
    }
  }

  /** Drops the cancelled tasks that any thread can reach. */
  void sweep() {
    inbox.sweep();
  }

  /** Any thread. */
  boolean offerFromOutside(Runnable task) {
    if (!inbox.offer(task)) {
      return false;
    }
    doorbell.ring();
    return true;
  }

  boolean offerFromLoop(Runnable task) {
    if (refusing) {
      return false;
    }
    if (inbox.isEmpty()) {
      local.add(task);
    } else if (inbox.offer(task)) {
      inbox.lookForStall();
    } else {
      collectInbox(); // The gate is shut, and what came before it goes first.
      local.add(task);
    }
    return true;
  }

  boolean isEmpty() {
    return local.isEmpty() && (inboxCollected || (inbox.isEmpty() && !anyShared()));
  }

  /** A cheap look for spinning, which may miss a task that is just being queued. */
  boolean hasArrived() {
    return !inboxCollected && (inbox.peek() != null || inbox.overflows() || anyShared());
  }

  @Nullable Object peek() {
    return local.isEmpty() && !inboxCollected ? inbox.peek() : local.peek();
  }

  void reserve() {
    local.reserve();
  }

  /** Makes a task the next to run. */
  void addFirst(LoopTask task) {
    local.addFirst(task);
  }

  void skip() {
    next(local);
  }

  private boolean anyShared() {
    SharedQueue queue = siblings;
    return queue != null && !queue.isEmpty();
  }

  int size() {
    return local.size() + (inboxCollected ? 0 : inbox.size());
  }

  /** {@link #size()} for any thread. */
  int estimatedSize() {
    return local.estimatedSize() + inbox.size();
  }

  /** Runs tasks, also those queued meanwhile, until none is left or the budget is spent. */
  void runWithinBudget() {
    if (isReady()) {
      runReady();
    }
  }

  private boolean isReady() {
    return !local.isEmpty() || hasArrived();
  }

  /**
   * A method of its own, so that {@link #runWithinBudget} stays small enough for the JIT to inline.
   */
  private void runReady() {
    // The commonest case, a lone task, reads no clock.
    if (runUpTo(1) == 0 || !isReady()) {
      return;
    }
    if (counts) {
      runUpTo(BUDGET_TASKS - 1);
      return;
    }
    long startNanos = System.nanoTime();
    for (int stride = 1;
        runUpTo(stride) == stride || (!inboxCollected && batchingPause.pauseForMore(inboxSize)); ) {
      if (System.nanoTime() - startNanos >= BUDGET_NANOS) {
        return;
      }
      stride = Math.min(2 * stride, LONGEST_STRIDE);
    }
  }

  public void budgetByCount() {
    counts = true;
  }

  /** Runs the tasks queued by now, and returns whether there were any. */
  boolean runQueued() {
    return runUpTo(size()) > 0;
  }

  /** Takes over what other threads queued before the gate shut. */
  void collectInbox() {
    inboxCollected = true;
    inbox.collect(local::add);
  }

  /** See {@code Inbox.seal}. */
  void sealInbox() {
    inboxCollected = true;
    inbox.seal();
  }

  /** Refuses the loop's own submissions too. */
  void refuse() {
    refusing = true;
  }

  void abandonQueued() {
    for (int left = size(); left > 0; left--) {
      Object task = next(local);
      if (task instanceof LoopTask known) {
        try {
          LoopTask.tellAbandoned(known);
        } catch (Throwable error) {
          faults.uncaught(error); // From a subscriber or a publisher that was told of the end.
        }
      } else if (task instanceof Future<?> submitted) {
        submitted.cancel(false);
      }
    }
  }

  private int runUpTo(int limit) {
    // In locals, because the compiler would read the fields again after each volatile access.
    Ring<Object> own = local;
    Drain after = drain;
    if (after.probes != null || siblings != null) {
      return runWithCare(limit);
    }
    int ran = 0;
    for (Object task; ran < limit && (task = next(own)) != null; ) {
      try {
        // A class check first: before JDK 23, casting to one interface here and to another
        // (Disposable) on the producer's thread makes both write to the same class metadata.
        if (task instanceof LoopTask known) {
          (known.deadlineNanos == 0 ? known : orEarlierTimer(known)).run();
        } else {
          ((Runnable) task).run();
        }
      } catch (Throwable error) {
        faults.uncaught(error);
      }
      ran++;
      if (after.run() && after.probes != null) {
        return ran + runWithCare(limit - ran);
      }
    }
    return ran;
  }

  /**
   * The slower form of {@link #runUpTo}, for a loop with probes or siblings. Testing for those
   * before each task would measurably slow the plain form.
   */
  private int runWithCare(int limit) {
    SharedQueue queue = inboxCollected ? null : siblings;
    int ran = 0;
    for (Runnable task; ran < limit && (task = oldest(queue)) != null; ran++) {
      if (queue != null) {
        announce(queue, task);
      }
      drain.call(Probe.Kind.TASK, task);
    }
    return ran;
  }

  /** Tells the siblings that a task begins, and whether the loop has a backlog. */
  private void announce(SharedQueue queue, Runnable task) {
    long nowNanos = System.nanoTime();
    doorbell.announceBusy(nowNanos);
    if (task instanceof LoopTask known && known.deadlineNanos != 0) {
      long waitedNanos = nowNanos - timers.originNanos() - known.deadlineNanos;
      queue.setBacklog(waitedNanos > BACKLOG_NANOS && (queue.hasBacklog() || isReady()));
    }
  }

  /** Takes the oldest of this loop's tasks, its shared tasks and the timers that are due. */
  private @Nullable Runnable oldest(@Nullable SharedQueue queue) {
    // Peek at the shared queue before our own: a task of ours that was queued earlier is then sure
    // to be visible.
    LoopTask shared = queue == null ? null : queue.peek();
    if (queue != null && shared != null) {
      long stampNanos = shared.deadlineNanos + queue.originNanos - timers.originNanos();
      if (goesFirst(stampNanos)) {
        LoopTask task = timers.takeDueBy(stampNanos);
        tookShared = true;
        if (task == null && (task = queue.poll()) != null) {
          task.deadlineNanos = stampNanos; // Now on this loop's clock, like every other task's.
        }
        if (task != null) {
          return task;
        }
      }
    }
    tookShared = false;
    Object task = next(local);
    return task instanceof LoopTask known && known.deadlineNanos != 0
        ? orEarlierTimer(known)
        : (Runnable) task;
  }

  /** Whether a shared task, with this stamp, goes before the loop's own next one. */
  private boolean goesFirst(long stampNanos) {
    Object own = peek();
    if (own instanceof LoopTask known && known.deadlineNanos != 0) {
      return stampNanos < known.deadlineNanos;
    }
    return own == null ? inbox.isEmpty() : !tookShared;
  }

  /** Puts a task back if a timer was due before it was queued, and gives that timer instead. */
  private LoopTask orEarlierTimer(LoopTask task) {
    try {
      local.reserve();
      TimerNode timer = timers.takeDueBy(task.deadlineNanos);
      if (timer == null) {
        return task;
      }
      local.addFirst(task);
      return timer;
    } catch (OutOfMemoryError full) {
      return task; // Out of turn, but not lost.
    }
  }

  private @Nullable Object next(Ring<Object> own) {
    Object task = own.poll();
    if (task != null || inboxCollected || (task = inbox.poll()) != null || !inbox.overflows()) {
      return task;
    }
    inbox.endOverflow(own);
    return own.poll();
  }
}
