package io.phaseloop.services;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.web.server.context.WebServerApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.web.reactive.function.server.RouterFunction;
import org.springframework.web.reactive.function.server.RouterFunctions;
import org.springframework.web.reactive.function.server.ServerResponse;
import reactor.core.publisher.Mono;
import reactor.netty.ReactorNetty;
import reactor.netty.resources.LoopResources;
import reactor.util.retry.Retry;

/** A Boot application that runs a test's code as the handler of a real request. */
record App(ConfigurableApplicationContext context) implements AutoCloseable {
  private static final Map<String, Supplier<Mono<?>>> HANDLERS = new ConcurrentHashMap<>();
  private static final AtomicInteger IDS = new AtomicInteger();

  /** Each is left out unless a test gives it a server, so that none tries a default port. */
  private static final Map<String, String> CLIENTS =
      Map.of(
          "spring.data.redis.",
          "org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration,"
              + "org.springframework.boot.data.redis.autoconfigure.DataRedisReactiveAutoConfiguration,"
              + "org.springframework.boot.data.redis.autoconfigure.DataRedisRepositoriesAutoConfiguration",
          "spring.mongodb.",
          "org.springframework.boot.mongodb.autoconfigure.MongoReactiveAutoConfiguration",
          "spring.r2dbc.",
          "org.springframework.boot.r2dbc.autoconfigure.R2dbcAutoConfiguration");

  @EnableAutoConfiguration
  static class Routes {
    @Bean
    RouterFunction<ServerResponse> routes() {
      return RouterFunctions.route()
          .GET(
              "/run/{id}",
              request ->
                  Mono.defer(HANDLERS.remove(request.pathVariable("id")))
                      .map(Object::toString)
                      .defaultIfEmpty("nothing")
                      .onErrorResume(error -> Mono.just(error.getClass().getSimpleName()))
                      .flatMap(ServerResponse.ok()::bodyValue))
          .build();
    }
  }

  static App start(Mode mode, List<Class<?>> beans, String... properties) {
    List<String> excluded = new ArrayList<>();
    CLIENTS.forEach(
        (prefix, configurations) -> {
          if (Stream.of(properties).noneMatch(each -> each.startsWith(prefix))) {
            excluded.add(configurations);
          }
        });
    // Reactor Netty reads the property once, and must not see the value below.
    LoopResources.hasNativeSupport();
    assertThat(LoopResources.DEFAULT_IO_WORKER_COUNT).isGreaterThan(3);
    System.setProperty(ReactorNetty.IO_WORKER_COUNT, "" + mode.sharedLoops);
    try {
      return new App(
          new SpringApplicationBuilder(Routes.class)
              .sources(beans.toArray(Class<?>[]::new))
              .properties(
                  "server.address=127.0.0.1",
                  "server.port=0",
                  "spring.main.banner-mode=off",
                  "spring.reactor.netty.shutdown-quiet-period=50ms",
                  "spring.cloud.gateway.server.webflux.enabled=false",
                  "spring.cloud.gateway.server.webflux.redis.enabled=false",
                  "logging.level.root=error",
                  "spring.autoconfigure.exclude=" + String.join(",", excluded))
              .properties(mode.properties())
              .registerShutdownHook(false)
              .run(Stream.of(properties).map(each -> "--" + each).toArray(String[]::new)));
    } finally {
      System.clearProperty(ReactorNetty.IO_WORKER_COUNT);
    }
  }

  static String thread() {
    return Thread.currentThread().getName();
  }

  /** For a client that is finding its server again. */
  static <T> Mono<T> retrying(Mono<T> call) {
    return call.retryWhen(Retry.fixedDelay(1500, Duration.ofMillis(20)));
  }

  /** Waits for each thread whose name matches, and returns the names of those that stay. */
  static List<String> threadsLeft(String pattern) throws InterruptedException {
    List<String> left = new ArrayList<>();
    long deadlineNanos = System.nanoTime() + SECONDS.toNanos(20);
    for (Thread thread : Thread.getAllStackTraces().keySet()) {
      if (thread.getName().matches(pattern)) {
        thread.join(Math.max(1, (deadlineNanos - System.nanoTime()) / 1_000_000));
        if (thread.isAlive()) {
          left.add(thread.getName());
        }
      }
    }
    return left;
  }

  <T> T bean(Class<T> type) {
    return context.getBean(type);
  }

  int port() {
    return ((WebServerApplicationContext) context).getWebServer().getPort();
  }

  /** On a new connection, and so on the next loop. */
  HttpURLConnection open(String path) throws IOException {
    HttpURLConnection connection =
        (HttpURLConnection)
            URI.create("http://127.0.0.1:" + port() + path).toURL().openConnection(Proxy.NO_PROXY);
    connection.setRequestProperty("Connection", "close");
    connection.setRequestProperty("Accept", "*/*");
    connection.setReadTimeout(45_000);
    return connection;
  }

  /** The handler's value, or the name of its error's class. */
  String serve(Supplier<Mono<?>> handler) throws IOException {
    String id = "" + IDS.incrementAndGet();
    HANDLERS.put(id, handler);
    try (InputStream body = open("/run/" + id).getInputStream()) {
      return new String(body.readAllBytes(), UTF_8);
    }
  }

  /** Serves this many requests, twelve at a time. */
  List<String> serveAll(int count, IntFunction<Mono<?>> handler) throws Exception {
    List<Callable<String>> requests = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      int request = i;
      requests.add(() -> serve(() -> handler.apply(request)));
    }
    ExecutorService clients = Executors.newFixedThreadPool(12);
    try {
      List<String> replies = new ArrayList<>();
      for (Future<String> reply : clients.invokeAll(requests)) {
        replies.add(reply.get());
      }
      return replies;
    } finally {
      clients.shutdownNow();
    }
  }

  @Override
  public void close() {
    context.close();
  }
}
