package io.phaseloop.samples;

import static io.netty.handler.codec.http.HttpHeaderNames.CONTENT_TYPE;
import static io.netty.handler.codec.http.HttpHeaderNames.HOST;
import static io.netty.handler.codec.http.HttpHeaderNames.ORIGIN;
import static java.util.Objects.requireNonNull;

import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.websocketx.TextWebSocketFrame;
import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.Promise;
import io.phaseloop.dns.Dns;
import io.phaseloop.reactor.LoopNetty;
import io.phaseloop.reactor.LoopSchedulers;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.netty.ChannelBindException;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;
import reactor.netty.http.server.HttpServerRequest;
import reactor.netty.http.server.HttpServerResponse;
import reactor.netty.http.server.WebsocketServerSpec;
import reactor.netty.http.websocket.WebsocketInbound;
import reactor.netty.http.websocket.WebsocketOutbound;

/**
 * {@code ./demo chat [ADDRESS]}: a chat room over WebSocket, with Reactor Netty on one loop, so the
 * room needs no lock. A member who falls behind is dropped: nobody waits, and nothing piles up.
 */
public final class Chat {
  private static final int MESSAGE_BYTES = 4096;

  /** How many messages may wait for a member, besides those that Reactor Netty is sending. */
  private static final int BACKLOG = 256;

  /** Only the answers to a member's pings can fill this: messages meet the backlog first. */
  private static final WriteBufferWaterMark UNSENT = new WriteBufferWaterMark(1 << 20, 1 << 20);

  /** The least time between two messages of a member, so that the others get them out. */
  private static final Duration PACE = Duration.ofMillis(1);

  private final Sinks.Many<String> room = Sinks.many().multicast().directBestEffort();
  private final Loop loop = Loop.current();
  private int guests;

  private Chat() {}

  public static void main(String[] args) {
    Serving.run("chat [ADDRESS]", loops -> new Chat().serve(loops, List.of(args)));
  }

  private Promise<Void> serve(LoopGroup loops, List<String> args) throws IOException {
    InetSocketAddress asked = Serving.addressIn(args, 1);
    Promise<Void> stop = Serving.stopSignal();
    Mono<byte[]> page = Mono.just(page());
    HttpServer server =
        HttpServer.create()
            .runOn(LoopNetty.resources(loops))
            .childOption(ChannelOption.WRITE_BUFFER_WATER_MARK, UNSENT)
            .route(
                routes ->
                    routes
                        .get("/room", this::admit)
                        .get(
                            "/",
                            (request, response) ->
                                response
                                    .header(CONTENT_TYPE, "text/html; charset=utf-8")
                                    .sendByteArray(page)));
    return Dns.lookup(asked.getHostString())
        .thenCompose(found -> bind(server, new InetSocketAddress(found.get(0), asked.getPort())))
        .thenAccept(
            bound ->
                System.out.printf(
                    "Listening on %1$s. Open this in two windows:%n  http://%1$s/%nCtrl-C stops it.%n",
                    Serving.text((InetSocketAddress) bound.address())))
        .thenCompose(listening -> stop)
        .thenCompose(
            stopped -> {
              System.out.println("Stopping.");
              // Each member is sent a close frame, and the loop's end then closes the sockets.
              room.tryEmitComplete();
              return loop.immediate();
            });
  }

  private static Promise<? extends DisposableServer> bind(
      HttpServer server, InetSocketAddress address) {
    return Promise.<DisposableServer>from(server.bindAddress(() -> address).bind().toFuture())
        .catchError(
            ChannelBindException.class,
            error -> {
              throw new Serving.UsageException(
                  Serving.text(address) + " is taken, or is not this machine's to use");
            });
  }

  /** A browser lets any site's page open a WebSocket here, but says which site that is. */
  private Publisher<Void> admit(HttpServerRequest request, HttpServerResponse response) {
    String origin = request.requestHeaders().get(ORIGIN);
    if (origin != null && !origin.endsWith("://" + request.requestHeaders().get(HOST))) {
      return response.status(HttpResponseStatus.FORBIDDEN).send();
    }
    return response.sendWebsocket(
        this::attend, WebsocketServerSpec.builder().maxFramePayloadLength(MESSAGE_BYTES).build());
  }

  private Mono<Void> attend(WebsocketInbound in, WebsocketOutbound out) {
    String name = "guest " + ++guests;
    Dropper dropper = new Dropper(name);
    in.withConnection(connection -> connection.channel().pipeline().addFirst(dropper));
    Flux<String> heard = room.asFlux().onBackpressureBuffer(BACKLOG, missed -> dropper.drop());
    Flux<String> said =
        in.aggregateFrames(MESSAGE_BYTES)
            .receiveFrames()
            .ofType(TextWebSocketFrame.class)
            .map(frame -> name + ": " + frame.text())
            .startWith(name + " has joined")
            .delayElements(PACE, LoopSchedulers.from(loop))
            .doOnNext(room::tryEmitNext)
            // A message over the limit, or a broken connection, ends only this visit.
            .onErrorComplete()
            .doFinally(signal -> loop.setImmediate(() -> room.tryEmitNext(name + " has left")));
    return Mono.firstWithSignal(out.sendString(heard).then().onErrorComplete(), said.then());
  }

  private static byte[] page() throws IOException {
    try (InputStream html = requireNonNull(Chat.class.getResourceAsStream("chat.html"))) {
      return html.readAllBytes();
    }
  }

  /** Closes the connection of a member who does not read. */
  private static final class Dropper extends ChannelInboundHandlerAdapter {
    private final String name;
    private @Nullable ChannelHandlerContext context;

    Dropper(String name) {
      this.name = name;
    }

    @Override
    public void handlerAdded(ChannelHandlerContext added) {
      context = added;
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext full) {
      drop();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The socket is gone whatever close reports.
    void drop() {
      ChannelHandlerContext open = context;
      context = null;
      if (open != null) {
        System.out.println(name + " is too slow, and is dropped.");
        open.close();
      }
    }
  }
}
