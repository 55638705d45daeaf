package io.phaseloop.reactor.internal;

import static io.netty.channel.ChannelOption.RECVBUF_ALLOCATOR;

import io.netty.channel.Channel;
import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.DefaultMaxMessagesRecvByteBufAllocator;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.AttributeKey;
import io.netty.util.ReferenceCountUtil;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Shedder;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;
import reactor.netty.ConnectionObserver;
import reactor.netty.NettyPipeline;
import reactor.netty.channel.ChannelOperations;
import reactor.netty.http.server.HttpServer;
import reactor.netty.http.server.HttpServerResponse;
import reactor.util.Loggers;

/**
 * Sheds load on a Reactor Netty server. The server calls its handler when a request's head reaches
 * the end of the pipeline, so a shed head is stopped just short of that. The reply goes through the
 * server's own response, which keeps pipelining, unread bodies, access logs and meters right.
 */
public final class ServerShedding {
  private static final String HANDLER = "phaseloop.loadShedding";
  private static final AttributeKey<Long> ACCEPTED = AttributeKey.valueOf("phaseloop.accepted");

  private final AtomicBoolean warned = new AtomicBoolean();
  private final long maxDelayNanos;
  private final Predicate<String> isExempt;

  private ServerShedding(Duration maxDelay, Predicate<String> isExempt) {
    this.maxDelayNanos = maxDelay.toNanos();
    this.isExempt = isExempt;
  }

  /** If a server is given several limits, the last one holds. */
  public static HttpServer addTo(HttpServer server, Duration maxDelay, Predicate<String> isExempt) {
    ServerShedding shedding = new ServerShedding(maxDelay, isExempt);
    boolean hasOwn = server.configuration().options().containsKey(RECVBUF_ALLOCATOR);
    return (hasOwn ? server : server.option(RECVBUF_ALLOCATOR, new ReadsAllThatWait()))
        .doOnChannelInit((observer, channel, address) -> shedding.accepted(channel))
        .childObserve(shedding::stateChanged);
  }

  private void accepted(Channel channel) {
    Engine engine = Engine.current();
    if (engine != null) {
      Shedder shedder = engine.backlog().shedder(maxDelayNanos);
      channel.attr(ACCEPTED).set(shedder.accepted());
    } else if (warned.compareAndSet(false, true)) {
      Loggers.getLogger("io.phaseloop.overload")
          .warn(
              "No load will be shed, because the server runs on thread \"{}\", which is not a"
                  + " loop. Give it LoopNetty.resources(loops)",
              Thread.currentThread().getName());
    }
  }

  /**
   * Each request is configured before its head moves on. In HTTP/2 and 3 it has its own channel.
   */
  private void stateChanged(Connection connection, ConnectionObserver.State state) {
    if (!state.equals(ConnectionObserver.State.CONFIGURED)
        || !(connection instanceof HttpServerResponse)) {
      return;
    }
    Engine engine = Engine.current();
    if (engine == null) {
      return;
    }
    ChannelPipeline pipeline = connection.channel().pipeline();
    Gate gate = (Gate) pipeline.get(HANDLER);
    if (gate == null) {
      Long accepted = connection.channel().attr(ACCEPTED).get();
      gate = new Gate(accepted == null ? Shedder.OLD_CONNECTION : accepted, this, engine);
      pipeline.addBefore(NettyPipeline.ReactiveBridge, HANDLER, gate);
    }
    gate.rules = this;
  }

  /**
   * Makes the listening channel take all that waits in one poll, so that no queue is hidden in the
   * kernel. That is connections or, in HTTP/3, packets: the protocol may be chosen later.
   */
  private static final class ReadsAllThatWait extends DefaultMaxMessagesRecvByteBufAllocator {
    /** What Netty gives a datagram channel. Accepting a connection uses no buffer. */
    private static final int PACKET_BYTES = 2048;

    ReadsAllThatWait() {
      super(Shedder.ACCEPTS_PER_POLL);
      // Otherwise epoll accepts one connection in each poll, whatever the limit.
      respectMaybeMoreData(false);
    }

    @Override
    public ExtendedHandle newHandle() {
      return new MaxMessageHandle() {
        @Override
        public int guess() {
          return PACKET_BYTES;
        }

        /** Netty reads on only once it has read some bytes, and an accept reads none. */
        @Override
        public void reset(ChannelConfig config) {
          super.reset(config);
          lastBytesRead(1);
        }
      };
    }
  }

  private static final class Gate extends ChannelInboundHandlerAdapter {
    private final long accepted;
    private final Engine engine;
    ServerShedding rules;

    Gate(long accepted, ServerShedding rules, Engine engine) {
      this.accepted = accepted;
      this.rules = rules;
      this.engine = engine;
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      if (message instanceof HttpRequest head && sheds(head)) {
        shed(context, head);
      } else {
        context.fireChannelRead(message);
      }
    }

    private boolean sheds(HttpRequest head) {
      Shedder shedder = engine.backlog().shedder(rules.maxDelayNanos);
      return shedder.sheds(accepted, head.uri(), rules.isExempt);
    }

    private static void shed(ChannelHandlerContext context, HttpRequest head) {
      ChannelOperations<?, ?> operations = ChannelOperations.get(context.channel());
      if (operations instanceof HttpServerResponse response) {
        response
            .status(HttpResponseStatus.SERVICE_UNAVAILABLE)
            .header(HttpHeaderNames.RETRY_AFTER, Shedder.RETRY_AFTER);
        if (HttpUtil.is100ContinueExpected(head)) {
          response.keepAlive(false); // The client may or may not send the body now.
        }
        Mono.<Void>empty().subscribe(operations.disposeSubscriber());
      }
      if (head instanceof LastHttpContent) {
        ReferenceCountUtil.release(head);
        context.fireChannelRead(LastHttpContent.EMPTY_LAST_CONTENT);
      }
    }
  }
}
