package io.phaseloop.internal.engine;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Random;

/** A server's loop on a virtual clock, which calls a {@link Backlog} as the poll phase does. */
final class SimulatedLoop {
  static final long MS = 1_000_000;
  static final long SECOND = 1000 * MS;

  private static final long SHED_NANOS = 20_000;
  private static final long TASK_BUDGET_NANOS = 250_000;

  /** How a request reaches its handler, and when that does its work. */
  enum Shape {
    KEPT_ALIVE,
    /** A poll accepts the connection, and the next one reads it. */
    NEW_CONNECTION,
    WORK_IN_A_TASK,
    WORK_AFTER_A_REPLY
  }

  private record Event(long atNanos, Runnable action) {}

  // Near overflow, as System.nanoTime() may be.
  private final long originNanos = Long.MAX_VALUE - 7 * SECOND;
  private final Random random = new Random(15);
  private final Deque<Event> arrivals = new ArrayDeque<>();
  private final Deque<Event> replies = new ArrayDeque<>();
  private final Deque<Runnable> tasks = new ArrayDeque<>();
  private final List<Long> latencies = new ArrayList<>();
  private final Backlog backlog;
  private final Shedder shedder;
  private final Shape shape;

  long nowNanos;
  long handlerNanos;
  int shed;

  /** Whether a handler's time is random around its mean, as when threads take turns on a core. */
  boolean sharesCore;

  int warnings;

  /** A limit of 0 sheds nothing. */
  SimulatedLoop(Shape shape, long handlerNanos, long maxDelayNanos) {
    this.shape = shape;
    this.handlerNanos = handlerNanos;
    backlog = new Backlog(() -> originNanos + nowNanos, () -> warnings++);
    shedder = maxDelayNanos == 0 ? null : backlog.shedder(maxDelayNanos);
  }

  /** Offers this multiple of the capacity, at random, for a time. */
  void offer(double load, long nanos) {
    long endNanos = nowNanos + nanos;
    long atNanos = arrivals.isEmpty() ? nowNanos : Math.max(arrivals.getLast().atNanos, nowNanos);
    double gapNanos = (double) handlerNanos / load;
    // The last iteration may run past the end, and requests must go on coming meanwhile.
    while (nowNanos < endNanos) {
      iterate();
      while (atNanos <= nowNanos) {
        atNanos += randomNanos(gapNanos);
        arrive(atNanos);
      }
    }
  }

  void burst(int requests) {
    for (int i = 0; i < requests; i++) {
      arrive(nowNanos);
    }
  }

  /** Gets these requests all at once, and returns when the period is over. */
  void batch(int requests, long periodNanos) {
    long endNanos = nowNanos + periodNanos;
    burst(requests);
    while (!arrivals.isEmpty()) {
      iterate();
    }
    backlog.beforePoll();
    nowNanos = Math.max(nowNanos, endNanos);
  }

  /** Spends a fifth of a time on socket events that are no requests, as a WebSocket's are. */
  void relay(long nanos) {
    for (long endNanos = nowNanos + nanos; nowNanos < endNanos; ) {
      if (replies.isEmpty()) {
        replies.add(new Event(nowNanos + 8 * MS, () -> nowNanos += 2 * MS));
      }
      iterate();
    }
  }

  /** The loop stands still in its next iteration. */
  void pause(long nanos) {
    tasks.add(() -> nowNanos += nanos);
  }

  void resetCounts() {
    latencies.clear();
    shed = 0;
  }

  long servedWithin(long nanos) {
    return latencies.stream().filter(latency -> latency <= nanos).count();
  }

  long p99Nanos() {
    return latencies.stream().sorted().toList().get(latencies.size() * 99 / 100);
  }

  private long randomNanos(double meanNanos) {
    return (long) (-Math.log(1 - random.nextDouble()) * meanNanos);
  }

  private void arrive(long atNanos) {
    Runnable accept =
        () -> {
          long connection = shedder.accepted();
          replies.add(new Event(nowNanos, () -> request(atNanos, connection)));
        };
    Runnable read = () -> request(atNanos, Shedder.OLD_CONNECTION);
    arrivals.add(new Event(atNanos, shape == Shape.NEW_CONNECTION ? accept : read));
  }

  private void request(long atNanos, long connection) {
    if (shedder != null && shedder.sheds(connection, "/", target -> false)) {
      shed++;
      nowNanos += SHED_NANOS;
      return;
    }
    Runnable work =
        () -> {
          nowNanos += sharesCore ? randomNanos((double) handlerNanos) : handlerNanos;
          latencies.add(nowNanos - atNanos);
        };
    switch (shape) {
      case WORK_IN_A_TASK -> tasks.add(work);
      case WORK_AFTER_A_REPLY -> replies.add(new Event(nowNanos + 2 * MS, work));
      default -> work.run();
    }
  }

  private void iterate() {
    backlog.beforePoll();
    long nextNanos = Math.min(nextNanos(arrivals), nextNanos(replies));
    if (tasks.isEmpty() && nextNanos != Long.MAX_VALUE) {
      nowNanos = Math.max(nowNanos, nextNanos);
    }
    List<Event> ready = new ArrayList<>();
    for (Deque<Event> source : List.of(arrivals, replies)) {
      while (nextNanos(source) <= nowNanos) {
        ready.add(source.remove());
      }
    }
    ready.sort((one, other) -> Long.compare(one.atNanos, other.atNanos));
    for (Event event : ready) {
      backlog.socketEvent();
      event.action.run();
    }
    backlog.afterPoll();
    runTasks(TASK_BUDGET_NANOS);
    if (backlog.isTimingIteration()) {
      runTasks(Math.min(backlog.sincePollNanos(), SECOND));
    }
    if (backlog.wantsMark() && !tasks.isEmpty()) {
      tasks.add(backlog.mark());
    }
  }

  private void runTasks(long nanos) {
    long startNanos = nowNanos;
    while (!tasks.isEmpty() && nowNanos - startNanos < nanos) {
      tasks.remove().run();
    }
  }

  private static long nextNanos(Deque<Event> events) {
    return events.isEmpty() ? Long.MAX_VALUE : events.getFirst().atNanos;
  }
}
