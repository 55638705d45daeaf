package io.phaseloop.planted;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Vector;
import java.util.concurrent.CompletableFuture;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.route.RouteLocator;
import org.springframework.cloud.gateway.route.builder.RouteLocatorBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.core.ReactiveStringRedisTemplate;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.server.RouterFunction;
import org.springframework.web.reactive.function.server.RouterFunctions;
import org.springframework.web.reactive.function.server.ServerRequest;
import org.springframework.web.reactive.function.server.ServerResponse;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** The Boot application. Each route under {@code /quick} does a slow one's calls with no stall. */
@EnableAutoConfiguration
@RestController
final class Handlers {
  private final ReactiveStringRedisTemplate redis;
  private final DatabaseClient database;
  private final String backend;
  private final WebClient client;

  Handlers(ReactiveStringRedisTemplate redis, DatabaseClient database, Environment environment) {
    this.redis = redis;
    this.database = database;
    this.backend = environment.getRequiredProperty("backend.url");
    this.client = WebClient.create(backend);
  }

  @GetMapping("/annotated/{id}")
  String annotated() {
    return Hold.now("annotated");
  }

  @GetMapping("/quick/redis")
  Mono<String> get() {
    return redis
        .opsForValue()
        .increment("count")
        .map(String::valueOf)
        .timeout(Duration.ofMinutes(1));
  }

  @GetMapping("/quick/query")
  Mono<String> query() {
    return database.sql("SELECT 'row'").map(row -> requireNonNull(row.get(0, String.class))).one();
  }

  @GetMapping("/quick/proxy")
  Mono<String> proxy() {
    return client.get().uri("/quick").retrieve().bodyToMono(String.class);
  }

  @GetMapping("/redis/{id}")
  Mono<String> afterRedis() {
    return get().map(count -> Hold.now(count));
  }

  @GetMapping("/query/{id}")
  Mono<String> afterQuery() {
    return query().map(row -> Hold.now(row));
  }

  @GetMapping("/proxy/{id}")
  Mono<String> afterProxy() {
    return proxy().map(body -> Hold.now(body));
  }

  /** Jackson waits for the list's lock, so none of our frames is on the stack. */
  @GetMapping("/json/{id}")
  @SuppressWarnings({"JdkObsolete", "FutureReturnValueIgnored"})
  Mono<Map<String, List<String>>> json() {
    List<String> items = new Vector<>(List.of("item"));
    CompletableFuture<Void> locked = new CompletableFuture<>();
    CompletableFuture.runAsync(
        () -> {
          synchronized (items) {
            locked.complete(null);
            Hold.now("lock");
          }
        });
    return Mono.fromFuture(locked).then(get()).thenReturn(Map.of("items", items));
  }

  @Bean
  static RouterFunction<ServerResponse> functions() {
    return RouterFunctions.route()
        .path("/functional", inner -> inner.GET("/{id}", Handlers::functional))
        .build();
  }

  private static Mono<ServerResponse> functional(ServerRequest request) {
    return ServerResponse.ok().bodyValue(Hold.now(request.pathVariable("id")));
  }

  @Bean
  RouteLocator gateway(RouteLocatorBuilder routes) {
    return routes
        .routes()
        .route("decoy", route -> route.path("/by-query/**").and().header("X-Never").uri(backend))
        .route(
            "before",
            route ->
                route.path("/before/**").filters(all -> all.filter(Handlers::before)).uri(backend))
        .route(
            "after",
            route ->
                route.path("/after/**").filters(all -> all.filter(Handlers::after)).uri(backend))
        .route(
            "by-query",
            route ->
                route.query("routed").filters(all -> all.filter(Handlers::before)).uri(backend))
        .build();
  }

  private static Mono<Void> before(ServerWebExchange exchange, GatewayFilterChain chain) {
    Hold.now("before");
    return chain.filter(exchange);
  }

  private static Mono<Void> after(ServerWebExchange exchange, GatewayFilterChain chain) {
    return chain.filter(exchange).then(Mono.fromRunnable(() -> Hold.now("after")));
  }
}
