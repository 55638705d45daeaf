package io.phaseloop.reactor.internal;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.socket.DatagramChannel;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.FutureMono;

/**
 * Resources whose disposal closes the connections made through them, as shutting down their loops
 * would, and which stay usable afterwards. Thread-safe.
 */
public abstract class ChannelScope extends ForwardingResources {
  private final Set<Channel> open = ConcurrentHashMap.newKeySet();
  private final boolean withDatagrams;
  private volatile @Nullable Runnable afterLastChannel;

  /**
   * Under TCP and HTTP, pass false to leave datagram channels open. There they belong to DNS
   * resolvers, which last as long as their loop and cannot reopen a socket.
   */
  protected ChannelScope(boolean withDatagrams) {
    this.withDatagrams = withDatagrams;
  }

  @Override
  public final <C extends Channel> C onChannel(Class<C> type, EventLoopGroup group) {
    // A DNS resolver made before a restart passes the former group, which may have had another
    // transport than the loops that will get the channel.
    C channel = super.onChannel(type, group.isShuttingDown() ? onClient(DEFAULT_NATIVE) : group);
    if (withDatagrams || !(channel instanceof DatagramChannel)) {
      channel.pipeline().addFirst(new ChannelTracker());
    }
    return channel;
  }

  @Override
  public Mono<Void> disposeLater(Duration quietPeriod, Duration timeout) {
    return closeChannels(timeout);
  }

  final boolean hasChannels() {
    return !open.isEmpty();
  }

  final Mono<Void> closeChannels(Duration timeout) {
    // The close bypasses the pipeline, where an HTTP/2 or TLS handler would wait for its peer.
    return Flux.fromIterable(open)
        .doOnNext(channel -> channel.eventLoop().execute(() -> closeNow(channel)))
        .flatMap(channel -> FutureMono.from(channel.closeFuture()), Integer.MAX_VALUE)
        .then()
        .timeout(timeout, Mono.empty());
  }

  /** Returns whether a channel is open. If so, the action runs when the last one closes. */
  final boolean runAfterLastChannel(Runnable action) {
    afterLastChannel = action;
    return hasChannels();
  }

  private void closed(Channel channel) {
    open.remove(channel);
    Runnable action = afterLastChannel;
    if (action != null && open.isEmpty()) {
      action.run();
    }
  }

  private static void closeNow(Channel channel) {
    channel.unsafe().close(channel.unsafe().voidPromise());
  }

  /**
   * Adds a channel to the open ones once it has a loop. On a server's channel it stays in the
   * pipeline, to do the same for each accepted one.
   */
  private final class ChannelTracker extends ChannelInboundHandlerAdapter {
    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // It is the future that was listened to.
    public void channelRegistered(ChannelHandlerContext context) {
      Channel channel = context.channel();
      open.add(channel);
      channel.closeFuture().addListener(done -> closed(channel));
      if (!(channel instanceof ServerChannel)) {
        context.pipeline().remove(this);
      }
      context.fireChannelRegistered();
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object accepted) {
      ((Channel) accepted).pipeline().addFirst(new ChannelTracker());
      context.fireChannelRead(accepted);
    }
  }
}
