package io.phaseloop.bench.overload;

import io.phaseloop.bench.http.Server;
import io.phaseloop.http.LoadShedding;
import io.phaseloop.reactor.LoopNetty;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.netty.http.server.HttpServer;
import reactor.netty.http.server.HttpServerRequest;
import reactor.netty.http.server.HttpServerResponse;

/**
 * A Reactor Netty server with the default number of threads. {@code /MICROS/UNTIL} uses that much
 * CPU time, unless the wall clock has passed that millisecond, so one run's backlog does not reach
 * the next. {@code /health} answers at once.
 */
final class BusyServer {
  enum Kind {
    STOCK,
    /**
     * A limit on requests in flight never trips while handlers run on the I/O threads. So they run
     * on {@code parallel()}, which also keeps those threads free to refuse.
     */
    FIXED_LIMIT,
    SHEDDING
  }

  /** 100 ms of work for each core, if a handler takes 10 ms. */
  static final int LIMIT = 10 * Runtime.getRuntime().availableProcessors();

  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
  private static final Semaphore PLACES = new Semaphore(LIMIT);

  private BusyServer() {}

  /** Takes a {@link Kind} and the delay in milliseconds. */
  public static void main(String[] arguments) throws IOException {
    Kind kind = Kind.valueOf(arguments[0]);
    HttpServer server =
        HttpServer.create()
            .host("127.0.0.1")
            .handle((request, response) -> handle(kind, request, response));
    if (kind == Kind.SHEDDING) {
      Disposable unused = LoopNetty.install();
      server =
          LoopNetty.shedLoad(
              server, LoadShedding.after(Duration.ofMillis(Long.parseLong(arguments[1]))));
    }
    Server.serveUntilReleased(server.bindNow().port());
  }

  private static Mono<Void> handle(
      Kind kind, HttpServerRequest request, HttpServerResponse response) {
    String target = request.uri();
    if (target.equals("/health")) {
      return Mono.empty();
    }
    if (kind != Kind.FIXED_LIMIT) {
      compute(target);
      return Mono.empty();
    }
    if (!PLACES.tryAcquire()) {
      response.status(503).header("Retry-After", "1");
      return Mono.empty();
    }
    return Mono.<Void>fromRunnable(() -> compute(target))
        .subscribeOn(Schedulers.parallel())
        .doFinally(signal -> PLACES.release());
  }

  private static void compute(String target) {
    int slash = target.lastIndexOf('/');
    if (System.currentTimeMillis() < Long.parseLong(target.substring(slash + 1))) {
      long endNanos =
          THREADS.getCurrentThreadCpuTime() + 1000 * Long.parseLong(target.substring(1, slash));
      while (THREADS.getCurrentThreadCpuTime() < endNanos) {
        Thread.onSpinWait();
      }
    }
  }
}
