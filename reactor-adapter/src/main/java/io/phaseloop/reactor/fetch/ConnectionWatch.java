package io.phaseloop.reactor.fetch;

import static java.util.Objects.requireNonNull;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.ReferenceCountUtil;
import org.jspecify.annotations.Nullable;
import reactor.netty.NettyPipeline;

/**
 * Stands between the HTTP codec and Reactor Netty. It tells the exchange of a failure first, since
 * Reactor Netty logs a warning for each that it sees, handled or not. It also drops interim
 * responses such as 103, which Reactor Netty takes for the answer. The loop's thread owns it.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for a close.
final class ConnectionWatch extends ChannelInboundHandlerAdapter {
  /** Null while the connection is in its pool. */
  @Nullable FetchExchange exchange;

  /** Whether TLS has been set up. */
  boolean secured;

  private boolean inInterimResponse;

  static void addTo(Channel channel) {
    channel.pipeline().addAfter(NettyPipeline.HttpCodec, "fetch", new ConnectionWatch());
  }

  static ConnectionWatch of(Channel channel) {
    return requireNonNull(channel.pipeline().get(ConnectionWatch.class));
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    FetchExchange current = exchange;
    if (current == null || !(message instanceof HttpObject part)) {
      context.close(); // What nobody has asked for must not pass for the next call's answer.
    } else if (part.decoderResult().isFailure()) {
      current.malformed(part.decoderResult().cause());
    } else if (part instanceof HttpResponse head && head.status().code() < 200) {
      inInterimResponse = true;
      current.interim(head.status().code());
    } else if (inInterimResponse) {
      inInterimResponse = !(part instanceof LastHttpContent);
    } else {
      context.fireChannelRead(message);
      return;
    }
    ReferenceCountUtil.release(message);
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable error) {
    if (exchange != null) {
      exchange.broke(error, "read");
    }
    context.close();
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    if (exchange != null) {
      exchange.closed();
    }
    context.fireChannelInactive();
  }
}
