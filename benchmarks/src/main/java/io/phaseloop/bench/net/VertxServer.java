package io.phaseloop.bench.net;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.DateFormatter;
import io.netty.handler.ssl.OpenSslCachingX509KeyManagerFactory;
import io.phaseloop.bench.http.Server;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.MultiMap;
import io.vertx.core.VerticleBase;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.internal.buffer.BufferInternal;
import io.vertx.core.net.KeyCertOptions;
import io.vertx.core.net.NetServer;
import io.vertx.core.net.OpenSSLEngineOptions;
import io.vertx.core.transport.Transport;
import java.io.File;
import java.io.IOException;
import java.util.Date;
import java.util.function.Supplier;
import javax.net.ssl.KeyManagerFactory;

/**
 * Each {@link Service} on Vert.x, tuned as its authors tune it for benchmarks: a native transport,
 * no metrics, timings, WebSocket or HTTP/2 detection, strict threading, and headers made once.
 */
@SuppressWarnings("JavaUtilDate") // Netty's formatter takes a Date.
final class VertxServer extends VerticleBase {
  private static final int PACED_BLOCKS = 4;

  private final Service service;
  private final boolean boringSsl;
  private final String file;
  private final String keyStore;
  private final Buffer hello = Buffer.buffer(Payload.HELLO);
  private final ByteBuf block = Unpooled.wrappedBuffer(Payload.block());
  private MultiMap headers = helloHeaders();
  private volatile int port;

  private VertxServer(String[] arguments) {
    this.service = Service.valueOf(arguments[0]);
    this.boringSsl = arguments[1].equals("boringssl");
    this.file = arguments[2];
    this.keyStore = arguments[service == Service.TRANSFER_TLS ? 3 : 2];
  }

  public static void main(String[] arguments) throws IOException {
    System.setProperty("vertx.disableMetrics", "true");
    System.setProperty("vertx.disableContextTimings", "true");
    System.setProperty("vertx.disableWebsockets", "true");
    System.setProperty("vertx.disableFileCPResolving", "true");
    System.setProperty("vertx.cacheImmutableHttpResponseHeaders", "true");
    System.setProperty("vertx.internCommonHttpRequestHeadersToLowerCase", "true");
    boolean ioUring = arguments[1].equals("io_uring");
    Vertx vertx =
        Vertx.builder()
            .with(new VertxOptions().setEventLoopPoolSize(1).setPreferNativeTransport(true))
            .withTransport(ioUring ? Transport.IO_URING : Transport.nativeTransport())
            .build();
    VertxServer server = new VertxServer(arguments);
    vertx.deployVerticle(server).await();
    Server.serveUntilReleased(server.port);
  }

  @Override
  public Future<?> start() throws Exception {
    vertx.setPeriodic(1000, tick -> headers = helloHeaders());
    return listen().onSuccess(actual -> port = actual);
  }

  private Future<Integer> listen() throws Exception {
    if (service == Service.ECHO) {
      return vertx
          .createNetServer()
          .connectHandler(socket -> socket.pipeTo(socket))
          .listen(0, "127.0.0.1")
          .map(NetServer::actualPort);
    }
    HttpServerOptions options =
        new HttpServerOptions()
            .setHttp2ClearTextEnabled(false)
            .setStrictThreadMode(true)
            .setMaxChunkSize(Payload.BLOCK_BYTES);
    if (service == Service.HELLO_TLS || service == Service.TRANSFER_TLS) {
      KeyManagerFactory keys = NettyServer.keys(new File(keyStore));
      if (boringSsl) {
        options.setSslEngineOptions(new OpenSSLEngineOptions());
        // Otherwise Netty parses the key again for each handshake.
        keys = new OpenSslCachingX509KeyManagerFactory(keys);
      }
      options.setSsl(true).setKeyCertOptions(KeyCertOptions.wrap(keys));
    }
    boolean transfers = service == Service.TRANSFER || service == Service.TRANSFER_TLS;
    return vertx
        .createHttpServer(options)
        .requestHandler(transfers ? this::transfer : this::hello)
        .exceptionHandler(clientLeft -> {})
        .listen(0, "127.0.0.1")
        .map(HttpServer::actualPort);
  }

  private void hello(HttpServerRequest request) {
    HttpServerResponse response = request.response();
    response.headers().setAll(headers);
    response.end(hello);
  }

  private void transfer(HttpServerRequest request) {
    switch (request.path()) {
      case "/file" -> request.response().sendFile(file);
      case "/memory" -> send(request.response(), block::duplicate);
      case "/fresh" -> send(request.response(), () -> Unpooled.copiedBuffer(block));
      default -> {
        Receipt receipt = new Receipt();
        request.handler(chunk -> receipt.add(((BufferInternal) chunk).getByteBuf().nioBuffer()));
        request.endHandler(end -> request.response().end(receipt.toString()));
      }
    }
  }

  /**
   * Waits for every fourth write. Under BoringSSL, the loop in {@link #send} has Vert.x encrypt far
   * ahead of the socket, until it is out of direct memory.
   */
  private void sendPaced(HttpServerResponse response, Supplier<ByteBuf> next, int left) {
    if (left == 0) {
      response.end();
      return;
    }
    for (int i = 1; i < PACED_BLOCKS; i++) {
      response.write(BufferInternal.buffer(next.get()));
    }
    response
        .write(BufferInternal.buffer(next.get()))
        .onSuccess(
            sent -> context.runOnContext(later -> sendPaced(response, next, left - PACED_BLOCKS)));
  }

  private void send(HttpServerResponse response, Supplier<ByteBuf> next) {
    response.putHeader(HttpHeaders.CONTENT_LENGTH, Long.toString(Payload.BYTES));
    if (service == Service.TRANSFER_TLS) {
      sendPaced(response, next, Payload.BLOCKS);
      return;
    }
    new Handler<Void>() {
      private int left = Payload.BLOCKS;

      @Override
      public void handle(Void drained) {
        for (; left > 0 && !response.closed() && !response.writeQueueFull(); left--) {
          response.write(BufferInternal.buffer(next.get()));
        }
        if (left > 0) {
          response.drainHandler(this);
        } else if (!response.ended()) {
          response.end();
        }
      }
    }.handle(null);
  }

  private static MultiMap helloHeaders() {
    return HttpHeaders.headers()
        .add(HttpHeaders.CONTENT_TYPE, HttpHeaders.createOptimized("text/plain"))
        .add(HttpHeaders.CONTENT_LENGTH, HttpHeaders.createOptimized("" + Payload.HELLO.length()))
        .add(HttpHeaders.DATE, HttpHeaders.createOptimized(DateFormatter.format(new Date())))
        .copy(false);
  }
}
