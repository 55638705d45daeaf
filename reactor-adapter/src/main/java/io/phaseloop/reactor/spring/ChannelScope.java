package io.phaseloop.reactor.spring;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.socket.DatagramChannel;
import io.phaseloop.reactor.internal.ForwardingResources;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.FutureMono;
import reactor.netty.resources.LoopResources;

/**
 * Resources whose disposal closes the connections made through them, as shutting down their loops
 * would, and which stay usable afterwards. Thread-safe.
 */
final class ChannelScope extends ForwardingResources {
  private final LoopResources loops;
  private final Set<Channel> open = ConcurrentHashMap.newKeySet();

  ChannelScope(LoopResources loops) {
    this.loops = loops;
  }

  @Override
  protected LoopResources target() {
    return loops;
  }

  @Override
  public <C extends Channel> C onChannel(Class<C> type, EventLoopGroup group) {
    C channel = super.onChannel(type, group);
    // A DNS resolver lasts as long as its loop, and would not get over losing its socket.
    if (!(channel instanceof DatagramChannel)) {
      channel.pipeline().addFirst(new Enrolment());
    }
    return channel;
  }

  @Override
  public Mono<Void> disposeLater(Duration quietPeriod, Duration timeout) {
    // From the pipeline's head: an HTTP/2 or TLS handler would wait for its peer.
    return Flux.fromIterable(open)
        .doOnNext(channel -> channel.eventLoop().execute(() -> closeNow(channel)))
        .flatMap(channel -> FutureMono.from(channel.closeFuture()), Integer.MAX_VALUE)
        .then()
        .timeout(timeout, Mono.empty());
  }

  private static void closeNow(Channel channel) {
    channel.unsafe().close(channel.unsafe().voidPromise());
  }

  /** Lists a channel once it has a loop. On a server's, it stays to see the accepted ones. */
  private final class Enrolment extends ChannelInboundHandlerAdapter {
    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // It is the future that was listened to.
    public void channelRegistered(ChannelHandlerContext context) {
      Channel channel = context.channel();
      open.add(channel);
      channel.closeFuture().addListener(closed -> open.remove(channel));
      if (!(channel instanceof ServerChannel)) {
        context.pipeline().remove(this);
      }
      context.fireChannelRegistered();
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object accepted) {
      ((Channel) accepted).pipeline().addFirst(new Enrolment());
      context.fireChannelRead(accepted);
    }
  }
}
