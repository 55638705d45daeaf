package io.phaseloop.reactor.internal;

import static java.util.Objects.requireNonNull;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.socket.DatagramChannel;
import io.phaseloop.Loop;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;
import reactor.netty.internal.shaded.reactor.pool.AllocationStrategy;
import reactor.netty.internal.shaded.reactor.pool.InstrumentedPool;
import reactor.netty.internal.shaded.reactor.pool.decorators.GracefulShutdownInstrumentedPool;
import reactor.netty.resources.LoopResources;
import reactor.util.Loggers;

/**
 * Shared loops, each with idle connections of its own in every pool that connects through them. A
 * pool is found through its connections, so it may be the global one, the user's or a gateway's.
 * Thread-safe.
 */
public final class SharedResources extends ForwardingResources {
  private final LoopResources loops;
  private final boolean adaptsPools = canAdaptPools();

  public SharedResources(LoopResources loops) {
    this.loops = loops;
  }

  @Override
  protected LoopResources target() {
    return loops;
  }

  @Override
  public <C extends Channel> C onChannel(Class<C> type, EventLoopGroup group) {
    C channel = super.onChannel(type, group);
    if (adaptsPools && !(channel instanceof ServerChannel || channel instanceof DatagramChannel)) {
      channel.pipeline().addFirst(new PoolFinder());
    }
    return channel;
  }

  @Override
  public Mono<Void> disposeLater(Duration quietPeriod, Duration timeout) {
    return loops.disposeLater(quietPeriod, timeout);
  }

  private static boolean canAdaptPools() {
    try {
      PrivateMember.Feature.NETTY_POOLS.check();
      return true;
    } catch (PrivateMember.UnreachableException e) {
      Loggers.getLogger("io.phaseloop").warn(String.valueOf(e.getMessage()));
      return false;
    }
  }

  /** Waits for the connect, by when Reactor Netty has tied the channel to its pool. */
  private static final class PoolFinder extends ChannelOutboundHandlerAdapter {
    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // It is the promise.
    public void connect(
        ChannelHandlerContext context,
        SocketAddress remote,
        @Nullable SocketAddress local,
        ChannelPromise promise) {
      Channel channel = context.channel();
      Connection connection = Connection.from(channel);
      if (PrivateMember.CONNECTION_POOL.isIn(connection)) {
        try {
          InstrumentedPool<?> pool = unwrap(PrivateMember.CONNECTION_POOL.get(connection));
          PoolAffinity.install(pool, new ConnectionOpener(pool, channel.eventLoop().parent()));
        } catch (PrivateMember.UnreachableException e) {
          Loggers.getLogger("io.phaseloop").debug("A pool hands out connections as on stock", e);
        }
      }
      context.connect(remote, local, promise);
      if (!context.isRemoved()) {
        context.pipeline().remove(this);
      }
    }

    private static InstrumentedPool<?> unwrap(Object pool) {
      return pool instanceof GracefulShutdownInstrumentedPool<?> graceful
          ? graceful.getOriginalPool()
          : (InstrumentedPool<?>) pool;
    }
  }

  /**
   * Opens a connection for a loop that had to borrow another's, if the pool's limit allows. It goes
   * the way of the pool's own warm-up, with one at a time for each loop.
   */
  private static final class ConnectionOpener implements Consumer<Loop> {
    private final Set<Loop> opening = ConcurrentHashMap.newKeySet();
    private final InstrumentedPool<?> pool;
    private final @Nullable EventLoopGroup group;

    ConnectionOpener(InstrumentedPool<?> pool, @Nullable EventLoopGroup group) {
      this.pool = pool;
      this.group = group;
    }

    @Override
    public void accept(Loop loop) {
      if (loop.asNetty().parent() == group
          && pool.config().allocationStrategy().estimatePermitCount() > 0
          && opening.add(loop)) {
        try {
          loop.asNetty().execute(() -> open(loop));
        } catch (RejectedExecutionException closed) {
          opening.remove(loop);
        }
      }
    }

    private void open(Loop loop) {
      AllocationStrategy limit = pool.config().allocationStrategy();
      int permits = pool.isDisposed() ? 0 : limit.getPermits(1);
      if (permits < 1) {
        opening.remove(loop);
        return;
      }
      if (permits > 1) {
        limit.returnPermits(permits - 1);
      }
      // On NIO, only a channel that is being read sees the server close it.
      Mono<?> connect =
          pool.config().allocator().doOnNext(made -> ((Connection) made).channel().read());
      Mono<?> added =
          (Mono<?>)
              requireNonNull(
                  PrivateMember.NETTY_POOL_WARM_UP.call(
                      pool, 1, 1, pool.config().clock().millis(), connect));
      added
          .contextWrite(context -> context.put("callereventloop", loop.asNetty()))
          .doFinally(
              signal -> {
                opening.remove(loop);
                PrivateMember.NETTY_POOL_DRAIN.call(pool);
              })
          .subscribe();
    }
  }
}
