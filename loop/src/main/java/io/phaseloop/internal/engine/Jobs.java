package io.phaseloop.internal.engine;

/**
 * Jobs in flight on other threads. Each keeps the loop alive, and completes in the poll phase, in
 * the order they finished. Any thread may call {@link #finish}; the rest belongs to the loop's.
 */
public final class Jobs {
  private final Inbox<Completion> finished;
  private final Doorbell doorbell;
  private final Drain drain;
  private int inFlight;

  /** Odd during a poll phase, even between two. */
  private long poll;

  Jobs(Gate gate, Doorbell doorbell, Drain drain) {
    this.finished = new Inbox<>(gate);
    this.doorbell = doorbell;
    this.drain = drain;
  }

  /** Counts a job in. Exactly one {@link #finish} must follow. */
  public void begin(Completion job) {
    job.startedInPoll = poll;
    inFlight++;
  }

  /** Hands a job back to the loop, from any thread. */
  public void finish(Completion job) {
    if (finished.offer(job)) {
      doorbell.ring();
    } else {
      job.abandon();
    }
  }

  public int inFlight() {
    return inFlight;
  }

  boolean anyFinished() {
    return inFlight > 0 && !finished.isEmpty();
  }

  /** A cheap look for spinning, which may miss a job that is just being handed back. */
  boolean hasArrived() {
    return inFlight > 0 && finished.peek() != null;
  }

  void enterPoll() {
    poll = (poll + 1) | 1;
  }

  void leavePoll() {
    poll++;
  }

  void deliver() {
    // A job begun during this poll waits for the next, however fast it was. That bounds the loop.
    for (Completion job;
        inFlight > 0 && (job = finished.peek()) != null && job.startedInPoll != poll; ) {
      finished.poll();
      inFlight--;
      drain.call(job);
    }
  }

  void abandonFinished() {
    finished.collect(Completion::abandon);
  }
}
