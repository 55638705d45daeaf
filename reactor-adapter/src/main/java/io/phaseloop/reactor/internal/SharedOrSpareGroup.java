package io.phaseloop.reactor.internal;

import io.netty.channel.AbstractEventLoopGroup;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.GlobalEventExecutor;
import io.netty.util.concurrent.Promise;
import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import java.time.Duration;
import java.util.Iterator;
import java.util.concurrent.TimeUnit;

/**
 * Shared loops for a driver whose {@code connect} may block. A shared loop that waited for its own
 * connection would wait for ever, and so might two that waited for each other's. So a connection
 * that is opened on one of them goes to a spare loop. Shutting down ends only the spare loops.
 * Thread-safe.
 */
@SuppressWarnings("InlineMeSuggester") // The deprecated methods are Netty's.
final class SharedOrSpareGroup extends AbstractEventLoopGroup {
  private final LoopGroup shared;
  private final LazyGroup spare;
  private final Promise<Void> ended = GlobalEventExecutor.INSTANCE.newPromise();
  private volatile boolean shuttingDown;

  SharedOrSpareGroup(LoopGroup shared, LazyGroup spare) {
    this.shared = shared;
    this.spare = spare;
  }

  /** Connecting through Sentinel takes two steps, and the second starts on the first's loop. */
  @Override
  public synchronized EventLoop next() {
    boolean mayBeAwaited =
        isCalledOn(shared) || spare.running().filter(SharedOrSpareGroup::isCalledOn).isPresent();
    return (mayBeAwaited && !shuttingDown ? spare.get() : shared).asNetty().next();
  }

  @Override
  public Iterator<EventExecutor> iterator() {
    return shared.asNetty().iterator();
  }

  @Override
  public ChannelFuture register(Channel channel) {
    return next().register(channel);
  }

  @Override
  public ChannelFuture register(ChannelPromise promise) {
    return next().register(promise);
  }

  @Override
  @Deprecated
  public ChannelFuture register(Channel channel, ChannelPromise promise) {
    return register(promise);
  }

  @Override
  public synchronized Future<?> shutdownGracefully(long quietPeriod, long timeout, TimeUnit unit) {
    if (!shuttingDown) {
      shuttingDown = true;
      spare
          .shutDown(
              Duration.of(quietPeriod, unit.toChronoUnit()),
              Duration.of(timeout, unit.toChronoUnit()))
          .ifPresentOrElse(this::endWith, () -> ended.trySuccess(null));
    }
    return ended;
  }

  @Override
  @Deprecated
  @SuppressWarnings("FutureReturnValueIgnored") // It is terminationFuture().
  public void shutdown() {
    shutdownGracefully(0, 0, TimeUnit.SECONDS);
  }

  @Override
  public Future<?> terminationFuture() {
    return ended;
  }

  @Override
  public boolean isShuttingDown() {
    return shuttingDown;
  }

  @Override
  public boolean isShutdown() {
    return shuttingDown;
  }

  @Override
  public boolean isTerminated() {
    return ended.isDone();
  }

  @Override
  public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
    return ended.await(timeout, unit);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // It is the future that was listened to.
  private void endWith(LoopGroup closing) {
    closing.asNetty().terminationFuture().addListener(done -> ended.trySuccess(null));
  }

  private static boolean isCalledOn(LoopGroup loops) {
    return loops.loops().stream().map(Loop::asNetty).anyMatch(EventLoop::inEventLoop);
  }
}
