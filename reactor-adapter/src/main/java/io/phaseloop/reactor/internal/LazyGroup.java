package io.phaseloop.reactor.internal;

import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.Transport;
import io.phaseloop.internal.config.Settings;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The loops that stand in for one stock group of I/O threads. Like those threads, they are daemons,
 * start at their first use, and take the context class loader of that caller. After {@link
 * #shutDown}, the next use starts new ones. Thread-safe.
 */
public final class LazyGroup {
  private final String name;
  private final int size;
  private final boolean useNative;
  private volatile @Nullable LoopGroup running;

  /** The threads are named {@code role-phaseloop-1} and so on. */
  public LazyGroup(String role, int size, boolean useNative) {
    this.name = role + "-phaseloop";
    this.size = size;
    this.useNative = useNative;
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
      loops = Loop.builder().daemon(true).transport(transport()).startGroup(name, size);
      running = loops;
      PendingTaskGauges.add(loops);
    }
    return loops;
  }

  /** Unless the setting names one, that which Reactor Netty would take. */
  private Transport transport() {
    if (!useNative) {
      return Transport.NIO;
    }
    Optional<String> named = Settings.TRANSPORT.get();
    return Stream.of(Transport.IO_URING, Transport.EPOLL, Transport.KQUEUE, Transport.NIO)
        .filter(each -> named.map(each.name()::equalsIgnoreCase).orElseGet(each::isAvailable))
        .findFirst()
        .orElseThrow();
  }
}
