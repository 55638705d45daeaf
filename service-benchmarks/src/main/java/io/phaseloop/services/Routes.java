package io.phaseloop.services;

import static io.phaseloop.services.Common.LIMIT;
import static java.util.Objects.requireNonNull;

import io.phaseloop.bench.http.Backend;
import org.springframework.data.redis.core.ReactiveStringRedisTemplate;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

@RestController
final class Routes {
  private final ReactiveStringRedisTemplate redis;
  private final DatabaseClient database;
  private final WebClient backend;

  Routes(ReactiveStringRedisTemplate redis, DatabaseClient database, WebClient.Builder clients) {
    this.redis = redis;
    this.database = database;
    this.backend =
        clients.baseUrl("http://127.0.0.1:" + Integer.getInteger("backend.port")).build();
  }

  @GetMapping("/plain")
  Mono<String> plain() {
    return Mono.just(Backend.BODY);
  }

  /** The call returns at once, so that what is measured is the way there and back. */
  @GetMapping("/blocking")
  Mono<String> blocking() {
    return Mono.fromCallable(() -> Backend.BODY)
        .subscribeOn(Schedulers.boundedElastic())
        .timeout(LIMIT);
  }

  @GetMapping("/get")
  Mono<String> get() {
    return redis.opsForValue().get(Common.KEY).timeout(LIMIT);
  }

  @GetMapping("/eight")
  Mono<String> eight() {
    return Common.agreed(Flux.range(0, 8).flatMap(i -> get()));
  }

  @GetMapping("/query")
  Mono<String> query() {
    return database
        .sql("SELECT words FROM greetings WHERE id = $1")
        .bind(0, 1)
        .map(row -> requireNonNull(row.get(0, String.class)))
        .one()
        .timeout(LIMIT);
  }

  @GetMapping("/proxy")
  Mono<String> proxy() {
    return backend.get().uri("/").retrieve().bodyToMono(String.class).timeout(LIMIT);
  }

  @GetMapping("/page")
  Mono<String> page() {
    return get()
        .flatMap(session -> Common.agreed(Flux.merge(get(), get(), query(), proxy(), blocking())));
  }
}
