package io.phaseloop.planted;

import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.http.Http;
import io.phaseloop.http.IncomingMessage;
import io.phaseloop.http.ServerResponse;
import io.phaseloop.reactor.LoopNetty;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.Proxy;
import java.net.URI;
import java.net.URLConnection;
import java.util.ArrayList;
import java.util.List;
import org.reactivestreams.Publisher;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;
import reactor.netty.http.server.HttpServerRequest;
import reactor.netty.http.server.HttpServerResponse;

/** A Boot application with Gateway, a Reactor Netty server and our own, all with slow routes. */
final class Servers implements AutoCloseable {
  private final LoopGroup nettyLoops = LoopGroup.start(2);
  private final Loop ownLoop = Loop.start("own");
  private final DisposableServer netty;
  private final ConfigurableApplicationContext boot;
  private final String nettyUrl;
  private final String ownUrl;
  private final String bootUrl;

  Servers(int redisPort, int postgresPort, String... properties) {
    netty =
        HttpServer.create()
            .host("127.0.0.1")
            .port(0)
            .runOn(LoopNetty.resources(nettyLoops))
            .route(
                routes ->
                    routes
                        .get("/netty/{id}", Servers::netty)
                        .get("/**", (request, response) -> response.sendString(Mono.just("quick"))))
            .bindNow();
    nettyUrl = "http://127.0.0.1:" + netty.port();
    ownUrl =
        "http://127.0.0.1:"
            + ownLoop
                .call(() -> Http.createServer(Servers::own).listen(0, "127.0.0.1"))
                .join()
                .getPort();
    List<String> arguments = new ArrayList<>(List.of(properties));
    arguments.add("--redis.port=" + redisPort);
    arguments.add("--postgres.port=" + postgresPort);
    arguments.add("--backend.port=" + netty.port());
    arguments.add("--backend.url=" + nettyUrl);
    boot = SpringApplication.run(Handlers.class, arguments.toArray(String[]::new));
    bootUrl = "http://127.0.0.1:" + boot.getEnvironment().getProperty("local.server.port");
  }

  List<Plant> plants() {
    String id = "/ada?token=secret";
    return List.of(
        new Plant(
            "WebFlux, annotated",
            bootUrl + "/annotated" + id,
            "Handlers.annotated(",
            "GET /annotated/{id}"),
        new Plant(
            "WebFlux, functional",
            bootUrl + "/functional" + id,
            "Handlers.functional(",
            "GET /functional/{id}"),
        new Plant(
            "After a Redis reply",
            bootUrl + "/redis" + id,
            "Handlers.afterRedis(",
            "GET /redis/{id}"),
        new Plant(
            "After a query", bootUrl + "/query" + id, "Handlers.afterQuery(", "GET /query/{id}"),
        new Plant(
            "After a `WebClient` call",
            bootUrl + "/proxy" + id,
            "Handlers.afterProxy(",
            "GET /proxy/{id}"),
        new Plant(
            "In Jackson, after Redis",
            bootUrl + "/json" + id,
            "library code in tools.jackson.",
            "GET /json/{id}"),
        new Plant(
            "Gateway, before the call",
            bootUrl + "/before" + id,
            "Handlers.before(",
            "GET /before/**"),
        new Plant(
            "Gateway, after the reply",
            bootUrl + "/after" + id,
            "Handlers.after(",
            "GET /after/**"),
        new Plant(
            "Gateway, with no path",
            bootUrl + "/by-query/ada?routed",
            "Handlers.before(",
            "GET route by-query"),
        new Plant(
            "Reactor Netty's routes",
            nettyUrl + "/netty" + id,
            "Servers.netty(",
            "GET /netty/{id}"),
        new Plant("Our own server", ownUrl + "/own" + id, "Servers.own(", "GET /own/:id"));
  }

  /** Routes that use the same loops and connections, and do not stall. */
  List<String> quickUrls() {
    return List.of(
        bootUrl + "/quick/redis",
        bootUrl + "/quick/query",
        bootUrl + "/quick/proxy",
        ownUrl + "/quick");
  }

  static void get(String url) {
    try {
      URLConnection connection = URI.create(url).toURL().openConnection(Proxy.NO_PROXY);
      connection.setRequestProperty("Accept", "*/*");
      connection.setReadTimeout(60_000);
      try (InputStream body = connection.getInputStream()) {
        body.readAllBytes();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Publisher<Void> netty(HttpServerRequest request, HttpServerResponse response) {
    return response.sendString(Mono.just(Hold.now(request.method().name())));
  }

  private static void own(IncomingMessage request, ServerResponse response) {
    if (request.path().startsWith("/own/")) {
      request.setRoute("/own/:id");
      Hold.now("own");
    }
    response.end("own");
  }

  @Override
  public void close() {
    boot.close();
    netty.disposeNow();
    nettyLoops.close();
    ownLoop.close();
  }
}
