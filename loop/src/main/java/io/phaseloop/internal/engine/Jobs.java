package io.phaseloop.internal.engine;

import io.phaseloop.internal.handoff.Doorbell;
import io.phaseloop.internal.handoff.Inbox;
import io.phaseloop.internal.handoff.InboxGate;
import io.phaseloop.internal.handoff.LoopTask;
import java.util.function.IntSupplier;

/**
 * Jobs in flight on other threads. Each keeps the loop alive, and completes in the poll phase, in
 * the order they finished. Any thread may call {@link #finish}; the rest belongs to the loop's.
 */
public final class Jobs {
  private static final int FEWEST_JOBS_TO_GATHER = 8;
  private static final int COUNT = 16;

  private final Inbox<Completion> finished;
  private final Doorbell doorbell;
  private final Drain drain;
  private Runnable onLeftBehind = () -> {};

  /**
   * The number of jobs in flight, at index {@code COUNT}. The rest is padding: it changes with
   * every job, and must not share a cache line with the fields that pool threads read.
   */
  private final int[] inFlight = new int[2 * COUNT];

  private boolean deliveredSinceSleep;

  /** Written by the loop before it announces sleep, and read by others once they see it asleep. */
  private volatile boolean gathering;

  /** Numbers the poll phases: odd during one, even between two. */
  private long poll;

  Jobs(InboxGate gate, Doorbell doorbell, Drain drain) {
    this.finished = new Inbox<>(gate);
    this.doorbell = doorbell;
    this.drain = drain;
  }

  /** Counts a job as in flight. Exactly one {@link #finish} must follow. */
  public void begin(Completion job) {
    job.startedInPoll = poll;
    inFlight[COUNT]++;
  }

  /** Hands a job back to the loop, from any thread. */
  public void finish(Completion job) {
    finish(job, () -> 0);
  }

  /**
   * Hands a job back, with the number still queued in the pool. While the loop {@link #gathers}, it
   * is left asleep until about half of the jobs are done: one wake-up then delivers many, and the
   * loop has time to queue more before the pool runs dry.
   */
  public void finish(Completion job, IntSupplier backlog) {
    if (!finished.offer(job)) {
      LoopTask.tellAbandoned(job);
    } else if (doorbell.isAsleep() && (!gathering || finished.size() >= backlog.getAsInt())) {
      doorbell.ring();
    }
  }

  /**
   * Decides, before each sleep, whether finished jobs may pile up without waking the loop. If so,
   * the caller must keep the sleep short.
   */
  boolean gathers() {
    boolean gather = deliveredSinceSleep && inFlight() >= FEWEST_JOBS_TO_GATHER;
    deliveredSinceSleep = false;
    if (gather != gathering) {
      gathering = gather;
    }
    return gather;
  }

  public int inFlight() {
    return inFlight[COUNT];
  }

  /** How many jobs are finished and not yet delivered. Any thread. */
  public int undelivered() {
    return finished.size();
  }

  boolean anyFinished() {
    return inFlight() > 0 && !finished.isEmpty();
  }

  /** A cheap look for spinning, which may miss a job that is just being handed back. */
  boolean hasArrived() {
    return inFlight() > 0 && finished.peek() != null;
  }

  void enterPoll() {
    poll = (poll + 1) | 1;
  }

  void leavePoll() {
    poll++;
  }

  void deliver() {
    // A job begun during this poll waits for the next, however fast it was. Otherwise a chain of
    // quick jobs would keep the poll phase from ending.
    for (Completion job;
        inFlight() > 0 && (job = finished.peek()) != null && job.startedInPoll != poll; ) {
      finished.poll();
      inFlight[COUNT]--;
      if (!deliveredSinceSleep) {
        deliveredSinceSleep = true;
      }
      drain.call(job);
    }
  }

  /** Sets what runs, as the loop ends, if it leaves jobs in flight. */
  public void onLeftBehind(Runnable action) {
    onLeftBehind = action;
  }

  void leave() {
    if (inFlight() > 0) {
      onLeftBehind.run();
    }
  }

  void abandonFinished() {
    finished.collect(LoopTask::tellAbandoned);
  }
}
