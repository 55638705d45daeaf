package io.phaseloop.reactor.internal;

import io.lettuce.core.event.DefaultEventPublisherOptions;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.DefaultClientResources;
import io.lettuce.core.resource.DefaultEventLoopGroupProvider;
import io.lettuce.core.resource.EventLoopGroupProvider;
import io.lettuce.core.resource.Transports;
import io.netty.channel.EventLoopGroup;
import io.netty.util.concurrent.EventExecutorGroup;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.ImmediateEventExecutor;
import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.Transport;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Lettuce's I/O threads, as loops. Lettuce still decides their life: they start with the first
 * connection, and end when the last client or the resources shut down. Thread-safe.
 */
public final class LettuceLoops extends DefaultEventLoopGroupProvider {
  private final LazyGroup own;
  private final @Nullable LoopGroup shared;

  private LettuceLoops(int size, @Nullable LoopGroup shared) {
    super(shared == null ? size : shared.size());
    this.own = LazyGroup.forDriver("lettuce", size, transport(), true);
    this.shared = shared;
  }

  /**
   * Puts loops wherever the builder would make threads, in the numbers that it names. A group, a
   * timer or a thread factory that was given to it stays. The builder has no getters, so this reads
   * its fields.
   *
   * @param shared the loops for connections, or null for a group of Lettuce's own
   */
  public static void applyTo(ClientResources.Builder builder, @Nullable LoopGroup shared) {
    PrivateMember.Feature.LETTUCE.check();
    Object threads = PrivateMember.LETTUCE_THREAD_FACTORY.getOrNull(builder);
    Object stockThreads =
        PrivateMember.LETTUCE_THREAD_FACTORY.getOrNull(DefaultClientResources.builder());
    if (!Objects.equals(threads, stockThreads)) {
      return;
    }
    // Lettuce marks a group that it is given as shared, and would then never shut it down.
    if (PrivateMember.LETTUCE_IO_GROUP.getOrNull(builder) == null) {
      builder.eventLoopGroupProvider(
          new LettuceLoops(size(builder, PrivateMember.LETTUCE_IO_SIZE), shared));
      PrivateMember.LETTUCE_IO_SHARED.set(builder, false);
    }
    if (PrivateMember.LETTUCE_EVENT_GROUP.getOrNull(builder) == null) {
      int size = size(builder, PrivateMember.LETTUCE_EVENT_SIZE);
      builder.eventExecutorGroup(
          LazyGroup.forDriver("lettuce-events", size, null, true).get().asNetty());
      PrivateMember.LETTUCE_EVENT_SHARED.set(builder, false);
    }
    if (PrivateMember.LETTUCE_TIMER.getOrNull(builder) == null) {
      builder.timer(ReleasingTimer.started());
      PrivateMember.LETTUCE_TIMER_SHARED.set(builder, false);
    }
  }

  /** That of Lettuce's channels, which it chooses for the whole JVM. */
  public static Transport transport() {
    String channel = Transports.socketChannelClass().getName();
    return Stream.of(Transport.EPOLL, Transport.KQUEUE, Transport.IO_URING)
        .filter(each -> channel.matches("(?i).*\\.%s\\w+".formatted(each.name().replace("_", ""))))
        .findFirst()
        .orElse(Transport.NIO);
  }

  public static boolean canRunOn(LoopGroup loops) {
    return loops.loops().get(0).transport() == transport();
  }

  /**
   * The same resources, except that every connection and reconnection is on this loop. Shutting
   * them down stops nothing.
   */
  public static ClientResources pinned(ClientResources resources, Loop loop) {
    return resources
        .mutate()
        .eventLoopGroupProvider(new OneLoop(loop.asNetty()))
        .eventExecutorGroup(resources.eventExecutorGroup())
        .timer(resources.timer())
        .commandLatencyRecorder(resources.commandLatencyRecorder())
        .commandLatencyPublisherOptions(DefaultEventPublisherOptions.disabled())
        .build();
  }

  /** Starts the loops, and keeps them until the resources shut down. To be called once. */
  public LoopGroup keep() {
    allocate(Transports.eventLoopGroupClass());
    return own.get();
  }

  @Override
  protected <T extends EventLoopGroup> EventExecutorGroup doCreateEventLoopGroup(
      Class<T> type, int size, io.lettuce.core.resource.ThreadFactoryProvider threads) {
    return shared == null ? own.get().asNetty() : new SharedOrSpareGroup(shared, own);
  }

  private static int size(ClientResources.Builder builder, PrivateMember field) {
    int asked = field.<Integer>get(builder);
    return Math.max(asked, DefaultClientResources.MIN_IO_THREADS);
  }

  private record OneLoop(EventLoopGroup loop) implements EventLoopGroupProvider {
    @Override
    @SuppressWarnings("unchecked") // Lettuce uses the result only as an EventLoopGroup.
    public <T extends EventLoopGroup> T allocate(Class<T> type) {
      return (T) loop;
    }

    @Override
    public int threadPoolSize() {
      return 1;
    }

    @Override
    public Future<Boolean> release(
        EventExecutorGroup group, long quietPeriod, long timeout, TimeUnit unit) {
      return shutdown(quietPeriod, timeout, unit);
    }

    @Override
    public Future<Boolean> shutdown(long quietPeriod, long timeout, TimeUnit unit) {
      return ImmediateEventExecutor.INSTANCE.newSucceededFuture(true);
    }
  }
}
