package io.phaseloop.reactor.internal;

import static reactor.netty.resources.LoopResources.DEFAULT_IO_SELECT_COUNT;
import static reactor.netty.resources.LoopResources.DEFAULT_IO_WORKER_COUNT;

import io.phaseloop.LoopGroup;
import io.phaseloop.internal.engine.Engine;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.netty.ReactorNetty;
import reactor.netty.resources.LoopResources;

/**
 * Loops in place of Reactor Netty's global threads for HTTP, TCP and UDP, sized by the same system
 * properties. The three stay apart, since a handler may wait for a database's reply. All installs
 * in the JVM use one set, as they would on stock. After the last undo, each protocol's loops close
 * with its last channel. Thread-safe.
 */
public final class StockGroups {
  /** Enough for the tasks that closing a channel sets off on other threads. */
  public static final Duration QUIET_PERIOD = Duration.ofMillis(100);

  public static final Duration TIMEOUT = Duration.ofSeconds(LoopResources.DEFAULT_SHUTDOWN_TIMEOUT);

  // Both are guarded by the class.
  private static @Nullable StockGroups current;
  private static int installs;

  private final Protocol http;

  /** Tells HTTP's channels from the others that share its loops. */
  private final ChannelScope sharedHttp =
      new ChannelScope(false) {
        @Override
        protected LoopResources target() {
          return http;
        }

        @Override
        public Mono<Void> disposeLater(Duration quietPeriod, Duration timeout) {
          return http.disposeLater(quietPeriod, timeout);
        }
      };

  private final Protocol tcp =
      new Protocol("tcp", DEFAULT_IO_WORKER_COUNT, DEFAULT_IO_SELECT_COUNT);
  private final Protocol udp =
      new Protocol(
          "udp",
          Integer.getInteger("reactor.netty.udp.ioThreadCount", Schedulers.DEFAULT_POOL_SIZE),
          -1);

  /** One install, and the HTTP loops that it uses. */
  public record Install(OwnedResources http, Disposable undo) {}

  /** Shared loops do all the work, so more of them than cores would only add hand-offs. */
  private StockGroups(boolean share) {
    int workers =
        share
            ? Integer.getInteger(ReactorNetty.IO_WORKER_COUNT, Schedulers.DEFAULT_POOL_SIZE)
            : DEFAULT_IO_WORKER_COUNT;
    http = new Protocol("http", workers, DEFAULT_IO_SELECT_COUNT);
  }

  /** Makes these loops the defaults. If they are to be shared, TCP and UDP run on those of HTTP. */
  public static synchronized Install install(boolean share) {
    StockGroups groups = current == null ? new StockGroups(share) : current;
    LoopResources shared = new SharedResources(groups.http);
    Disposable undo =
        GlobalResources.install(
            share
                ? new GlobalResources.Choice(
                    new SharedResources(groups.sharedHttp), shared, shared, false)
                : new GlobalResources.Choice(groups.http, groups.tcp, groups.udp, false));
    current = groups;
    installs++;
    return new Install(
        groups.http.loops, Disposables.composite(() -> awaitEnd(groups.uninstall(undo))));
  }

  /** Returns the groups that have begun to close. */
  private List<LoopGroup> uninstall(Disposable undo) {
    synchronized (StockGroups.class) {
      undo.dispose();
      if (--installs > 0) {
        return List.of();
      }
      current = null;
    }
    // Close the HTTP connections now, as stock does by ending its HTTP threads. Some would stay for
    // good otherwise: Spring Cloud Gateway, for one, never disposes its pool.
    if (sharedHttp.hasChannels()) {
      Mono<Void> closed = sharedHttp.closeChannels(TIMEOUT);
      if (mayBlock()) {
        closed.block();
      } else {
        closed.subscribe();
      }
    }
    List<LoopGroup> closing = new ArrayList<>();
    for (Protocol protocol : List.of(http, tcp, udp)) {
      closing.addAll(protocol.retire());
    }
    return closing;
  }

  private static boolean mayBlock() {
    return Engine.current() == null && !Schedulers.isInNonBlockingThread();
  }

  static void awaitEnd(List<LoopGroup> closing) {
    if (!mayBlock()) {
      return;
    }
    long deadlineNanos = System.nanoTime() + TIMEOUT.toNanos();
    try {
      for (LoopGroup loops : closing) {
        loops.asNetty().awaitTermination(deadlineNanos - System.nanoTime(), TimeUnit.NANOSECONDS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** One protocol's loops, and the channels that are open on them. */
  private static final class Protocol extends ChannelScope {
    final OwnedResources loops;

    Protocol(String role, int workers, int acceptors) {
      super(role.equals("udp"));
      loops = new OwnedResources(role, workers, acceptors);
    }

    @Override
    protected LoopResources target() {
      return loops;
    }

    @Override
    public Mono<Void> disposeLater(Duration quietPeriod, Duration timeout) {
      return loops.disposeLater(quietPeriod, timeout);
    }

    /** Closes the loops with the last channel. If none is open, returns the closing groups. */
    List<LoopGroup> retire() {
      return runAfterLastChannel(() -> loops.shutDown(QUIET_PERIOD, TIMEOUT))
          ? List.of()
          : loops.shutDown(QUIET_PERIOD, TIMEOUT);
    }
  }
}
