package io.phaseloop.bench.http;

import io.phaseloop.LoopGroup;
import io.phaseloop.reactor.LoopNetty;
import io.phaseloop.reactor.LoopSchedulers;
import java.io.IOException;
import java.math.BigInteger;
import java.time.Duration;
import java.util.Map;
import java.util.function.Supplier;
import org.springframework.http.server.reactive.ReactorHttpHandlerAdapter;
import org.springframework.web.reactive.function.server.RouterFunctions;
import org.springframework.web.reactive.function.server.ServerResponse;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;
import reactor.netty.resources.LoopResources;

/**
 * An application that knows nothing of phaseloop below the first lines of {@code main}. Arguments:
 * the set-up (stock, automatic or shared), the framework (netty or webflux), the backend's port.
 */
public final class ReactorApp {
  private static final Duration LIMIT = Duration.ofSeconds(10);
  private static final String HELLO = "Hello.";

  private ReactorApp() {}

  public static void main(String[] arguments) throws IOException {
    String setUp = arguments[0];
    if (!setUp.equals("stock")) {
      LoopGroup loops = LoopGroup.start(LoopResources.DEFAULT_IO_WORKER_COUNT);
      LoopNetty.install(loops);
      if (setUp.equals("shared")) {
        LoopSchedulers.install(loops);
      } else {
        LoopSchedulers.install();
      }
    }
    Map<String, Supplier<Mono<String>>> routes = routes(Integer.parseInt(arguments[2]));
    HttpServer server = HttpServer.create().host("127.0.0.1").port(0);
    server = arguments[1].equals("webflux") ? webFlux(server, routes) : plain(server, routes);
    Server.serveUntilReleased(server.bindNow().port());
  }

  private static Map<String, Supplier<Mono<String>>> routes(int backendPort) {
    HttpClient backend = HttpClient.create().host("127.0.0.1").port(backendPort);
    return Map.of(
        "/plain", () -> Mono.just(HELLO),
        "/timeout", () -> Mono.fromCallable(() -> HELLO).timeout(LIMIT),
        "/four", () -> Flux.range(0, 4).flatMap(i -> elsewhere(() -> HELLO).timeout(LIMIT)).last(),
        "/proxy",
            () -> backend.get().uri("/plain").responseSingle((r, b) -> b.asString()).timeout(LIMIT),
        "/heavy", () -> elsewhere(() -> BigInteger.valueOf(3).pow(300_000).bitLength() + "."));
  }

  private static Mono<String> elsewhere(Supplier<String> work) {
    return Mono.fromSupplier(work).subscribeOn(Schedulers.parallel());
  }

  private static HttpServer plain(HttpServer server, Map<String, Supplier<Mono<String>>> routes) {
    return server.handle(
        (request, response) ->
            response.sendString(routes.getOrDefault(request.uri(), Mono::empty).get()));
  }

  private static HttpServer webFlux(HttpServer server, Map<String, Supplier<Mono<String>>> routes) {
    RouterFunctions.Builder router = RouterFunctions.route();
    routes.forEach(
        (path, reply) ->
            router.GET(path, request -> ServerResponse.ok().body(reply.get(), String.class)));
    return server.handle(
        new ReactorHttpHandlerAdapter(RouterFunctions.toHttpHandler(router.build())));
  }
}
