package io.phaseloop.http;

import io.phaseloop.Loop;
import io.phaseloop.Timer;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.support.Engines;
import io.phaseloop.internal.util.MemberList;
import io.phaseloop.internal.util.Nanos;
import io.phaseloop.internal.util.Scope;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A server's connections, and the one timer behind all of their timeouts. A connection only records
 * what it waits for. The next sweep notes the time of that wait, and a later sweep finds it
 * overdue. So a request sets no timer and reads no clock, and a timeout is never early. The loop's
 * thread owns it.
 */
final class Connections {
  /** What a connection can wait for. */
  enum Wait {
    HEAD,
    BODY,
    RESPONSE,
    NEXT_REQUEST,
    /** The client's end, after ours. */
    END
  }

  /** Node's {@code keepAliveTimeoutBuffer}. */
  private static final long KEEP_ALIVE_GRACE_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** How long a client that is still sending has to notice its answer, before it is reset. */
  private static final long LINGER_NANOS = TimeUnit.SECONDS.toNanos(5);

  /** A timeout is late by at most two sweeps. */
  private static final int SWEEPS_PER_TIMEOUT = 10;

  private final Engine engine;
  private final Loop loop;
  private final MemberList<Connection> members = new MemberList<>();
  private final long headNanos;
  private final long requestNanos;
  private final long idleNanos;
  private @Nullable Timer timer;

  Connections(Engine engine, HttpOptions options) {
    this.engine = engine;
    this.loop = Engines.loopOf(engine);
    this.requestNanos = nanos(options.values.requestTimeout);
    this.headNanos = Math.min(nanos(options.values.headersTimeout), requestNanos);
    this.idleNanos = Nanos.after(nanos(options.values.keepAliveTimeout), KEEP_ALIVE_GRACE_NANOS);
  }

  MemberList.Entry<Connection> add(Connection connection) {
    if (timer == null) {
      long shortestNanos = Math.min(Math.min(headNanos, idleNanos), LINGER_NANOS);
      Duration period = Duration.ofNanos(shortestNanos / SWEEPS_PER_TIMEOUT);
      // The timer serves every connection, so it must not inherit this connection's scope.
      Scope.run(null, () -> timer = loop.setInterval(this::sweepAfterPoll, period).unref());
    }
    return members.add(connection);
  }

  List<Connection> all() {
    return members.snapshot();
  }

  long limitNanos(Wait wait) {
    return switch (wait) {
      case HEAD -> headNanos;
      case BODY -> requestNanos;
      case RESPONSE -> Long.MAX_VALUE;
      case NEXT_REQUEST -> idleNanos;
      case END -> LINGER_NANOS;
    };
  }

  void stopIfEmpty() {
    if (members.isEmpty() && timer != null) {
      timer.cancel();
      timer = null;
    }
  }

  /**
   * Sweeps after one more poll. A loop that was held up runs this timer first, and would time out
   * connections whose bytes came meanwhile.
   */
  private void sweepAfterPoll() {
    stopIfEmpty();
    if (timer == null) {
      return;
    }
    long polledNanos = engine.timers().nowNanos();
    loop.setImmediate(
        () -> {
          long nowNanos = engine.timers().nowNanos();
          all().forEach(connection -> connection.checkTime(polledNanos, nowNanos));
        });
  }

  private static long nanos(Duration limit) {
    return limit.isZero() ? Long.MAX_VALUE : Nanos.of(limit);
  }
}
