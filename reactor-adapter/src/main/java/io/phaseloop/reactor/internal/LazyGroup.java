package io.phaseloop.reactor.internal;

import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.Transport;
import io.phaseloop.internal.config.Settings;
import io.phaseloop.internal.engine.StockThread;
import io.phaseloop.internal.support.Engines;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The loops that stand in for one stock group of I/O threads. Like those threads, each starts at
 * its first use. They take the context class loader of the group's first user. After {@link
 * #shutDown}, the next use starts new ones. Thread-safe.
 */
public final class LazyGroup {
  private final String name;
  private final int size;
  private final @Nullable Transport required;
  private final StockThread kind;
  private final boolean daemon;
  private volatile @Nullable LoopGroup running;

  /** For Reactor Netty. The threads are named {@code role-phaseloop-1} and so on. */
  public LazyGroup(String role, int size, boolean useNative) {
    this(role, size, useNative ? null : Transport.NIO, StockThread.REACTOR, true);
  }

  private LazyGroup(
      String role, int size, @Nullable Transport required, StockThread kind, boolean daemon) {
    this.name = role + "-phaseloop";
    this.size = size;
    this.required = required;
    this.kind = kind;
    this.daemon = daemon;
  }

  /** For a driver's plain Netty threads, on which Reactor allows {@code block()}. */
  static LazyGroup forDriver(String role, int size, @Nullable Transport required, boolean daemon) {
    return new LazyGroup(role, size, required, StockThread.NETTY, daemon);
  }

  Optional<LoopGroup> running() {
    return Optional.ofNullable(running);
  }

  public LoopGroup get() {
    LoopGroup loops = running;
    return loops != null && !loops.asNetty().isShuttingDown() ? loops : start();
  }

  /** Begins to close the loops, if any run, and returns them. */
  @SuppressWarnings("FutureReturnValueIgnored") // The caller gets the group.
  public synchronized Optional<LoopGroup> shutDown(Duration quietPeriod, Duration timeout) {
    LoopGroup loops = running;
    running = null;
    if (loops != null) {
      long quietMillis = Math.min(quietPeriod.toMillis(), timeout.toMillis());
      loops.asNetty().shutdownGracefully(quietMillis, timeout.toMillis(), TimeUnit.MILLISECONDS);
    }
    return Optional.ofNullable(loops);
  }

  /** Begins to close the loops, leaving time for the tasks that closing channels sets off. */
  public Optional<LoopGroup> shutDown() {
    return shutDown(StockGroups.QUIET_PERIOD, StockGroups.TIMEOUT);
  }

  /** Closes the loops, and waits for that unless this thread must not block. */
  public void shutDownAndWait() {
    StockGroups.awaitEnd(shutDown().stream().toList());
  }

  /** Such as {@code 4 loops (epoll)}. It starts none. */
  @Override
  public String toString() {
    LoopGroup loops = running;
    return size
        + " loops ("
        + (loops == null ? transport() : loops.loops().get(0).transport())
        + ")";
  }

  private synchronized LoopGroup start() {
    LoopGroup loops = running;
    if (loops == null || loops.asNetty().isShuttingDown()) {
      loops =
          Loop.builder()
              .daemon(daemon)
              .startOnFirstUse()
              .transport(transport())
              .startGroup(name, size);
      for (Loop loop : loops.loops()) {
        Engines.of(loop).standInFor(kind);
      }
      running = loops;
      if (kind == StockThread.REACTOR) {
        PendingTaskGauges.add(loops);
      }
    }
    return loops;
  }

  /** The transport of the setting, or else the one that Reactor Netty would choose. */
  private Transport transport() {
    if (required != null) {
      return required;
    }
    Optional<String> named = Settings.TRANSPORT.get();
    return Stream.of(Transport.IO_URING, Transport.EPOLL, Transport.KQUEUE, Transport.NIO)
        .filter(each -> named.map(each.name()::equalsIgnoreCase).orElseGet(each::isAvailable))
        .findFirst()
        .orElseThrow();
  }
}
