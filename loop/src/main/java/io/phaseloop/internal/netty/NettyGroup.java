package io.phaseloop.internal.netty;

import io.netty.channel.AbstractEventLoopGroup;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelPromise;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoEventLoopGroup;
import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.util.concurrent.DefaultPromise;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.GlobalEventExecutor;
import io.netty.util.concurrent.Promise;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Several loops as one Netty group, which hands them out in turn. Thread-safe. */
public final class NettyGroup extends AbstractEventLoopGroup implements IoEventLoopGroup {
  private final List<IoEventLoop> loops;
  private final AtomicLong turn = new AtomicLong();
  private final Promise<@Nullable Void> termination =
      new DefaultPromise<>(GlobalEventExecutor.INSTANCE);

  @SuppressWarnings("FutureReturnValueIgnored") // None of these futures can fail.
  private NettyGroup(Function<NettyGroup, List<IoEventLoop>> members) {
    loops = List.copyOf(members.apply(this));
    CompletableFuture.allOf(
            loops.stream()
                .map(loop -> NettyLoop.engineOf(loop).lifecycle().ended())
                .toArray(CompletableFuture<?>[]::new))
        .thenRun(() -> termination.trySuccess(null));
  }

  /** As {@link NettyLoop#of}. The function makes the members, which need to know their parent. */
  public static IoEventLoopGroup of(Function<NettyGroup, List<IoEventLoop>> members) {
    return new NettyGroup(members);
  }

  @Override
  public IoEventLoop next() {
    return loops.get(Math.floorMod(turn.getAndIncrement(), loops.size()));
  }

  @Override
  public Iterator<EventExecutor> iterator() {
    return Collections.<EventExecutor>unmodifiableList(loops).iterator();
  }

  @Override
  @SuppressWarnings("deprecation") // The interface requires it.
  public ChannelFuture register(Channel channel, ChannelPromise promise) {
    return next().register(channel, promise);
  }

  @Override
  public boolean isCompatible(Class<? extends IoHandle> handleType) {
    return loops.get(0).isCompatible(handleType);
  }

  @Override
  public boolean isIoType(Class<? extends IoHandler> handlerType) {
    return loops.get(0).isIoType(handlerType);
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // The group's future covers the members'.
  public Future<?> shutdownGracefully(long quietPeriod, long timeout, TimeUnit unit) {
    for (IoEventLoop loop : loops) {
      loop.shutdownGracefully(quietPeriod, timeout, unit);
    }
    return termination;
  }

  @Override
  @SuppressWarnings("deprecation") // The interface requires it.
  public void shutdown() {
    loops.forEach(IoEventLoop::shutdown);
  }

  @Override
  public Future<?> terminationFuture() {
    return termination;
  }

  @Override
  public boolean isShuttingDown() {
    return loops.stream().allMatch(IoEventLoop::isShuttingDown);
  }

  @Override
  public boolean isShutdown() {
    return loops.stream().allMatch(IoEventLoop::isShutdown);
  }

  @Override
  public boolean isTerminated() {
    return loops.stream().allMatch(IoEventLoop::isTerminated);
  }

  @Override
  public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
    if (loops.stream().anyMatch(IoEventLoop::inEventLoop)) {
      throw new IllegalStateException("A loop cannot wait for its own group's termination");
    }
    return termination.await(timeout, unit) || isTerminated();
  }
}
