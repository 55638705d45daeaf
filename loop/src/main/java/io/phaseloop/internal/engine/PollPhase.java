package io.phaseloop.internal.engine;

import io.netty.channel.IoEvent;
import io.netty.channel.IoHandle;
import io.netty.channel.IoHandlerContext;
import io.netty.channel.IoRegistration;
import io.phaseloop.internal.handoff.Doorbell;
import io.phaseloop.internal.io.FlushBatch;
import io.phaseloop.internal.io.Poller;
import io.phaseloop.internal.probe.Probe;
import io.phaseloop.internal.timer.Timers;
import io.phaseloop.internal.util.Nanos;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The poll phase: waits if there is nothing to do, then runs socket events, finished jobs and
 * tasks. A loop with channels waits in Netty's handler; one without parks, which is cheaper and
 * exact. The loop's thread owns it.
 */
final class PollPhase implements IoHandlerContext {
  /**
   * While other threads keep cancelling the loop's own timers, the loop sleeps no longer than this,
   * and in exchange they need not wake it.
   */
  private static final long NAP_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

  /** While many jobs are in flight and finishing, this is the longest that one waits for others. */
  private static final long GATHER_NANOS = TimeUnit.MICROSECONDS.toNanos(500);

  /** Keeps a huge delay from overflowing in a handler's arithmetic. */
  private static final long LONGEST_TIMED_SLEEP_NANOS = TimeUnit.HOURS.toNanos(1);

  private static final long SHORTEST_CATCH_UP_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

  /** What a stock Netty loop gives its tasks between two polls. */
  private static final long LONGEST_CATCH_UP_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final SpinCredit credit = new SpinCredit();
  private final Engine engine;
  private final Poller poller;
  private final Doorbell doorbell;
  private final Timers timers;
  private final Jobs jobs;
  private final Tasks tasks;
  private final Drain drain;
  private final IdleTime idleTime;
  private final Backlog backlog;
  private final FlushBatch flushes;
  private final Runnable flushNext;

  /** For a loop with siblings: whether it is waiting for work. Any thread may ask. */
  private final AtomicBoolean idle = new AtomicBoolean();

  private long napUntilNanos;
  private long sleepUntilNanos;
  private boolean sleeping;

  /** Caught inside Netty's handler, to be thrown once that has returned. */
  private @Nullable Halt halt;

  PollPhase(Engine engine) {
    this.engine = engine;
    this.poller = engine.poller();
    this.doorbell = engine.doorbell();
    this.timers = engine.timers();
    this.jobs = engine.jobs();
    this.tasks = engine.tasks();
    this.drain = engine.drain();
    this.flushes = poller.flushes();
    this.flushNext = flushes::flushNext;
    this.idleTime = engine.idleTime();
    this.backlog = engine.backlog();
  }

  void run() {
    Probe[] following = drain.probes;
    if (following != null) {
      drain.prober().iteration(following);
    }
    flush(); // Sends what the other phases wrote.
    backlog.beforePoll();
    jobs.enterPoll();
    TestDriver testDriver = engine.testDriver();
    if (testDriver != null) {
      testDriver.poll();
    } else if (!engine.mayWait() || !await()) {
      poller.pollNow();
    }
    Halt caught = halt;
    if (caught != null) {
      halt = null;
      throw caught;
    }
    backlog.afterPoll();
    jobs.deliver();
    tasks.runWithinBudget();
    if (backlog.isTimingIteration() && !tasks.isEmpty() && testDriver == null) {
      catchUpOnTasks();
    }
    jobs.leavePoll();
    flush();
  }

  /** A socket that is written to again by a listener of its flush waits for the next pass. */
  private void flush() {
    for (int left = flushes.beginPass(); left > 0; left--) {
      drain.call(flushNext);
    }
  }

  /**
   * Gives the tasks as much time as the socket events have just taken. With only their small
   * budget, tasks would starve on a loop whose socket events are slow, and it is tasks that
   * register new connections.
   */
  private void catchUpOnTasks() {
    long allowanceNanos = Math.min(backlog.sincePollNanos(), LONGEST_CATCH_UP_NANOS);
    if (allowanceNanos >= SHORTEST_CATCH_UP_NANOS) {
      long startNanos = System.nanoTime();
      do {
        tasks.runWithinBudget();
      } while (!tasks.isEmpty()
          && System.nanoTime() - startNanos < allowanceNanos
          && !engine.lifecycle().isClosing());
    }
    if (backlog.wantsMark() && !tasks.isEmpty()) {
      engine.tryExecute(backlog.mark());
    }
  }

  void deliver(IoHandle handle, IoRegistration registration, IoEvent event) {
    wake();
    backlog.socketEvent();
    if (halt != null && !poller.driver().reportsCompletions()) {
      return;
    }
    flushes.beforeEvent();
    try {
      try {
        Probe[] following = drain.probes;
        if (following == null) {
          handle.handle(registration, event);
        } else {
          deliverProbed(following, handle, registration, event);
        }
      } catch (Throwable error) {
        engine.faults().uncaught(error);
      }
      drain.run();
      if (flushes.hasWaitedLong()) {
        flush();
      }
    } catch (Halt caught) {
      halt = caught;
    }
  }

  private void deliverProbed(
      Probe[] following, IoHandle handle, IoRegistration registration, IoEvent event) {
    drain.prober().begin(following, Probe.Kind.SOCKET, handle);
    try {
      handle.handle(registration, event);
    } finally {
      drain.prober().end(following, Probe.Kind.SOCKET);
    }
  }

  /** Waits for work or the nearest timer, and returns whether the sockets have been polled. */
  private boolean await() {
    if (!timers.admit()) {
      return false;
    }
    Probe[] following = drain.probes;
    if (following != null) {
      drain.prober().sleep(following);
    }
    long nowNanos = System.nanoTime();
    SharedQueue shared = tasks.siblings();
    boolean polled = shared != null ? waitAmongSiblings(shared, nowNanos) : spinOrSleep(nowNanos);
    following = drain.probes;
    if (following != null) {
      drain.prober().wake(following);
    }
    return polled;
  }

  boolean isIdle() {
    return idle.get();
  }

  /**
   * While a sibling has a backlog, this loop does not spin. The scheduler's work then moves at that
   * sibling's pace, so a prompt answer gains nothing, and answers that come one by one cost more
   * than a batch: Reactor's {@code flatMap} searches all its inner subscribers for each.
   */
  private boolean waitAmongSiblings(SharedQueue shared, long idleSinceNanos) {
    shared.setBacklog(false);
    // Restarts the busy time, so that siblings do not take the spin for a long task.
    doorbell.announceBusy(idleSinceNanos);
    idle.setRelease(true);
    try {
      return shared.anyLoopHasBacklog() ? sleep(idleSinceNanos) : spinOrSleep(idleSinceNanos);
    } finally {
      idle.setRelease(false);
    }
  }

  private boolean spinOrSleep(long idleSinceNanos) {
    long allowanceNanos = credit.allowanceNanos();
    if (allowanceNanos > 0 && SpinCredit.hasSpareCore()) {
      long deadlineNanos = timers.earliestDeadlineNanos();
      if (deadlineNanos != Nanos.NEVER) {
        allowanceNanos = Math.min(allowanceNanos, deadlineNanos - timers.nowNanos());
      }
      if (allowanceNanos > 0 && spin(idleSinceNanos, allowanceNanos)) {
        return true;
      }
    }
    return sleep(idleSinceNanos);
  }

  /** Returns whether work came in time. */
  private boolean spin(long startNanos, long allowanceNanos) {
    // Reading the clock costs far more than checking the queues, but far less than a poll.
    int looks = poller.isNeeded() ? 1 : 8;
    long spentNanos = 0;
    for (; spentNanos < allowanceNanos; spentNanos = System.nanoTime() - startNanos) {
      if (poller.pollNow() > 0) {
        credit.spun(spentNanos, false);
        idleTime.spun(spentNanos);
        return true;
      }
      for (int i = 0; i < looks; i++) {
        if (tasks.hasArrived() || jobs.hasArrived()) {
          credit.spun(spentNanos, true);
          idleTime.spun(spentNanos);
          return true;
        }
        Thread.onSpinWait();
      }
    }
    credit.spun(spentNanos, false);
    return false;
  }

  /** When a sleep that starts now must end, on the loop's clock, or {@link Nanos#NEVER}. */
  private long wakeTimeNanos(long nowNanos, boolean napping) {
    long untilNanos = timers.earliestDeadlineNanos();
    if (napping) {
      untilNanos = Math.min(untilNanos, napUntilNanos);
    } else if (untilNanos != Nanos.NEVER) {
      untilNanos = Math.min(untilNanos, Nanos.after(nowNanos, LONGEST_TIMED_SLEEP_NANOS));
    }
    return jobs.gathers() ? Math.min(untilNanos, Nanos.after(nowNanos, GATHER_NANOS)) : untilNanos;
  }

  /** Returns false if there turned out to be no time to sleep. */
  private boolean sleep(long idleSinceNanos) {
    long nowNanos = timers.nowNanos();
    if (timers.takeHeardFromOutside()) {
      napUntilNanos = Nanos.after(nowNanos, NAP_NANOS);
    }
    boolean napping = nowNanos < napUntilNanos;
    long untilNanos = wakeTimeNanos(nowNanos, napping);
    if (untilNanos <= nowNanos) {
      return false;
    }
    boolean inPoller = poller.isNeeded();
    sleepUntilNanos = untilNanos;
    drain.clearInterrupt();
    doorbell.announceSleep(inPoller, untilNanos, napping);
    if (!maySleepUntil(untilNanos)) {
      doorbell.announceAwake();
      return false;
    }
    sleeping = true;
    doorbell.announceIdle();
    idleTime.sleep(idleSinceNanos);
    SpinCredit.loopSleeps();
    try {
      if (inPoller) {
        poller.poll(this);
      } else if (untilNanos == Nanos.NEVER) {
        LockSupport.park(engine);
      } else {
        LockSupport.parkNanos(engine, untilNanos - nowNanos);
      }
    } finally {
      wake();
    }
    long gapNanos = doorbell.rungAtNanos() - idleSinceNanos;
    if (gapNanos >= 0) {
      credit.wasWoken(gapNanos);
    }
    return true;
  }

  /**
   * The last look for work, after sleep is announced: work from before the announcement is seen
   * here, and later work rings the doorbell. The doorbell is asked last because {@code admit} may
   * park briefly, and so swallow the unpark of a ring.
   */
  private boolean maySleepUntil(long untilNanos) {
    return timers.admit()
        && timers.earliestDeadlineNanos() >= untilNanos
        && engine.mayWait()
        && doorbell.isAsleep();
  }

  private void wake() {
    if (sleeping) {
      sleeping = false;
      idleTime.wake();
      doorbell.announceAwake();
      if (tasks.hasSiblings()) {
        doorbell.announceBusy(System.nanoTime());
      }
      SpinCredit.loopWoke();
    }
  }

  /** Any thread that has brought work since sleep was announced has marked the loop as awake. */
  @Override
  public boolean canBlock() {
    return doorbell.isAsleep();
  }

  @Override
  public long delayNanos(long currentTimeNanos) {
    return sleepUntilNanos == Nanos.NEVER
        ? Long.MAX_VALUE
        : Math.max(sleepUntilNanos - timers.nowNanos(), 0);
  }

  @Override
  public long deadlineNanos() {
    return sleepUntilNanos == Nanos.NEVER ? -1 : sleepUntilNanos;
  }
}
