package io.phaseloop.internal.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.atomic.LongAdder;
import java.util.function.Predicate;

/**
 * Decides which of one loop's requests are shed, for every kind of server. Nothing is shed until
 * the loop has a {@link StandingQueue}. From then on, each request that has waited too long is,
 * until the loop has time to spare, or no request has been late for a while. The loop's thread owns
 * it.
 */
public final class Shedder {
  /** The value of a shed request's {@code Retry-After} header, in seconds. */
  public static final String RETRY_AFTER = "1";

  /** For a request that has no connection to itself, as in HTTP/2. */
  public static final long OLD_CONNECTION = -2;

  /**
   * A server that sheds must accept all connections that wait, or its real queue would be hidden in
   * the kernel. This is Linux's largest backlog by default.
   */
  public static final int ACCEPTS_PER_POLL = 4096;

  /**
   * Nothing is shed this soon after the first request, while classes load and code runs uncompiled.
   */
  private static final long COLD_NANOS = SECONDS.toNanos(3);

  /**
   * Shedding starts once waits have stayed too long for this many times the limit, and for at least
   * the time below.
   */
  private static final int LASTING_DELAYS = 5;

  private static final long SHORTEST_LASTING_NANOS = MILLISECONDS.toNanos(500);

  /**
   * Shedding ends when no request has been late for this long, or for {@code lastingNanos} if that
   * is longer.
   */
  private static final long CALM_NANOS = SECONDS.toNanos(2);

  /**
   * Shedding also ends once the loop has had this many times the limit to spare, and at least the
   * time below. Less could happen by chance on a loop that is only just overloaded.
   */
  private static final int SPARE_DELAYS = 10;

  private static final long LEAST_SPARE_NANOS = MILLISECONDS.toNanos(250);

  private static final LongAdder SHED = new LongAdder();

  final long maxDelayNanos;
  private final Backlog backlog;
  private final StandingQueue queue;
  private final long lastingNanos;
  private final long enoughSpareNanos;

  private boolean hasServed;
  private long firstServedNanos;
  private boolean shedding;
  private long lateAtNanos;
  private long longRoundAtNanos;

  /** While shedding: the loop's idle time, less what serving the shed requests would have taken. */
  private long spareNanos;

  // Requests let in during this round, and whether one of them was a new connection's.
  private int admitted;
  private boolean admittedNew;

  // The time and the requests of recent rounds, both halved now and then. Their ratio is what a
  // request costs the loop.
  private double busyNanos;
  private double served;

  Shedder(Backlog backlog, long maxDelayNanos) {
    this.backlog = backlog;
    this.maxDelayNanos = maxDelayNanos;
    this.lastingNanos = Math.max(LASTING_DELAYS * maxDelayNanos, SHORTEST_LASTING_NANOS);
    this.enoughSpareNanos = Math.max(SPARE_DELAYS * maxDelayNanos, LEAST_SPARE_NANOS);
    this.queue = new StandingQueue(maxDelayNanos, lastingNanos);
  }

  /** The requests shed by all loops so far. Any thread. */
  public static long shedRequests() {
    return SHED.sum();
  }

  /** Returns what to pass to {@link #sheds} for a connection that has just been accepted. */
  public long accepted() {
    return backlog.polls();
  }

  /**
   * Decides on a request that is about to start, and counts it if it is shed.
   *
   * @param connection from {@link #accepted}, or {@link #OLD_CONNECTION}
   * @param isExempt tests the target, and is seldom asked unless the request would be shed
   */
  public boolean sheds(long connection, String target, Predicate<String> isExempt) {
    long nowNanos = backlog.nowNanos();
    if (!hasServed && !isExempt.test(target)) {
      hasServed = true;
      firstServedNanos = nowNanos;
    }
    boolean isNew = backlog.polls() - connection <= 1;
    if (isLate(nowNanos, isNew) && isOverloaded(nowNanos) && !isExempt.test(target)) {
      // Each round admits at least one request, so the loop never idles because it shed everything.
      // New connections come last in a round and would all be late, so one of those is admitted
      // too.
      if (isNew ? admittedNew : admitted > 0) {
        SHED.increment();
        spareNanos -= (long) (busyNanos / Math.max(served, 1));
        return true;
      }
    }
    admitted++;
    admittedNew |= isNew;
    return false;
  }

  void roundEnded(long startNanos, long endNanos) {
    long idleNanos = backlog.idleBeforeRoundNanos();
    queue.roundEnded(idleNanos, startNanos, endNanos);
    spareNanos = Math.max(spareNanos + idleNanos, 0);
    shedding &= spareNanos < enoughSpareNanos;
    // A new connection's request may wait for nearly three rounds.
    if (3 * (endNanos - startNanos) > maxDelayNanos) {
      longRoundAtNanos = endNanos;
    }
    busyNanos += (double) (endNanos - startNanos);
    served += admitted;
    if (busyNanos > 2.0 * (double) lastingNanos) {
      busyNanos /= 2;
      served /= 2;
    }
    admitted = 0;
    admittedNew = false;
  }

  /**
   * Whether a request has waited too long, or will. A handler may do most of its work in later
   * callbacks, so the expected cost of the requests admitted in this round counts too.
   */
  private boolean isLate(long nowNanos, boolean isNew) {
    return backlog.waitNanos(nowNanos, isNew) > maxDelayNanos
        || admitted * busyNanos > (double) maxDelayNanos * Math.max(served, 1);
  }

  /**
   * Asked for each late request. One may be late only by the estimate of its cost, which is too
   * high on a loop that has much other work. So shedding goes on only while rounds really are long.
   */
  private boolean isOverloaded(long nowNanos) {
    long calmNanos = Math.max(nowNanos - lateAtNanos, nowNanos - longRoundAtNanos);
    lateAtNanos = nowNanos;
    if (hasServed
        && nowNanos - firstServedNanos >= COLD_NANOS
        && queue.stands(backlog.roundStartNanos(), nowNanos)) {
      shedding = true;
      spareNanos = Math.min(spareNanos, 0);
    } else if (calmNanos >= Math.max(CALM_NANOS, lastingNanos)
        || spareNanos + backlog.idleBeforeRoundNanos() >= enoughSpareNanos) {
      shedding = false;
    }
    return shedding;
  }
}
