package io.phaseloop.bench.async;

import io.phaseloop.bench.http.Server;
import io.vertx.core.DeploymentOptions;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.ThreadingModel;
import io.vertx.core.VerticleBase;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.internal.ContextInternal;
import java.io.IOException;

/** {@link LoopHandlers} on Vert.x's virtual threads, with a native transport and no metrics. */
final class VertxHandlers extends VerticleBase {
  private static final CharSequence TEXT = HttpHeaders.createOptimized("text/plain");

  private volatile int port;

  private VertxHandlers() {}

  public static void main(String[] arguments) throws IOException {
    System.setProperty("vertx.disableMetrics", "true");
    System.setProperty("vertx.disableContextTimings", "true");
    System.setProperty("vertx.disableWebsockets", "true");
    VertxHandlers server = new VertxHandlers();
    Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1).setPreferNativeTransport(true))
        .deployVerticle(
            server, new DeploymentOptions().setThreadingModel(ThreadingModel.VIRTUAL_THREAD))
        .await();
    Server.serveUntilReleased(server.port);
  }

  @Override
  public Future<?> start() {
    return vertx
        .createHttpServer(new HttpServerOptions().setHttp2ClearTextEnabled(false))
        .requestHandler(this::handle)
        .exceptionHandler(clientLeft -> {})
        .listen(0, "127.0.0.1")
        .onSuccess(server -> port = server.actualPort());
  }

  private void handle(HttpServerRequest request) {
    boolean pending = request.uri().equals("/pending");
    step(pending).await();
    step(pending).await();
    step(pending).await();
    request.response().putHeader(HttpHeaders.CONTENT_TYPE, TEXT).end("Hello, World!");
  }

  /** A pending step is completed by the event loop, as a client's reply would be. */
  private Future<Void> step(boolean pending) {
    if (!pending) {
      return Future.succeededFuture();
    }
    Promise<Void> done = Promise.promise();
    ((ContextInternal) context).nettyEventLoop().execute(done::complete);
    return done.future();
  }
}
