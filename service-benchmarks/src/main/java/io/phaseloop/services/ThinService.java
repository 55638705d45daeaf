package io.phaseloop.services;

import static io.phaseloop.services.Common.KEY;
import static io.phaseloop.services.Common.LIMIT;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.reactive.RedisReactiveCommands;
import io.lettuce.core.resource.ClientResources;
import io.phaseloop.LoopGroup;
import io.phaseloop.bench.http.Backend;
import io.phaseloop.bench.http.Server;
import io.phaseloop.bench.http.ShortTaskRun;
import io.phaseloop.reactor.LoopLettuce;
import io.phaseloop.reactor.LoopNetty;
import io.phaseloop.reactor.LoopSchedulers;
import io.phaseloop.reactor.PerLoop;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;
import reactor.netty.http.HttpProtocol;
import reactor.netty.http.server.HttpServer;
import reactor.netty.resources.LoopResources;

/** Reactor Netty and Lettuce, with no Spring. */
@SuppressWarnings("deprecation") // What replaces reactive() looks into a map at each call.
public final class ThinService {
  private ThinService() {}

  public static void main(String[] arguments) throws IOException {
    Common.tuneIfAsked();
    Supplier<RedisReactiveCommands<String, String>> redis =
        setUp(RedisURI.create("127.0.0.1", Integer.getInteger("redis.port")));
    redis.get().set(KEY, Backend.BODY).block();
    Map<String, Mono<String>> routes =
        routes(Mono.defer(() -> redis.get().get(KEY).timeout(LIMIT)));
    HttpServer server =
        HttpServer.create()
            .host("127.0.0.1")
            .port(0)
            .protocol(HttpProtocol.HTTP11, HttpProtocol.H2C)
            .handle(
                (request, response) ->
                    response.sendString(routes.getOrDefault(request.uri(), Mono.empty())));
    Server.serveUntilReleased(server.bindNow().port());
  }

  private static Supplier<RedisReactiveCommands<String, String>> setUp(RedisURI uri) {
    return switch (Common.SET_UP) {
      case STOCK, CONTROL -> oneConnection(ClientResources.create(), uri);
      case TUNED ->
          oneConnection(
              ClientResources.builder().nettyCustomizer(Common.CONSOLIDATED_FLUSHES).build(), uri);
      case DEFAULT -> {
        LoopNetty.install(LoopGroup.start(LoopResources.DEFAULT_IO_WORKER_COUNT));
        LoopSchedulers.install();
        yield oneConnection(LoopLettuce.resources(), uri);
      }
      case SHARED -> {
        LoopGroup loops = LoopGroup.start(Common.CORES);
        LoopNetty.install(loops);
        LoopSchedulers.install(loops);
        PerLoop<StatefulRedisConnection<String, String>> connections =
            LoopLettuce.connectPerLoop(
                loops, resources -> RedisClient.create(resources, uri).connect());
        yield () -> connections.get().reactive();
      }
    };
  }

  private static Supplier<RedisReactiveCommands<String, String>> oneConnection(
      ClientResources resources, RedisURI uri) {
    RedisReactiveCommands<String, String> commands =
        RedisClient.create(resources, uri).connect().reactive();
    return () -> commands;
  }

  private static Map<String, Mono<String>> routes(Mono<String> get) {
    return Map.of(
        "/plain", Mono.just(Backend.BODY),
        "/get", get,
        "/eight", Common.agreed(Flux.range(0, 8).flatMap(i -> get)),
        "/blocking", on(Schedulers.boundedElastic(), () -> Backend.BODY),
        "/blocking/long", on(Schedulers.boundedElastic(), () -> sleep(200)),
        "/crowded", on(Schedulers.boundedElastic(), () -> sleep(1)),
        "/crowded/long", on(Schedulers.boundedElastic(), () -> sleep(200)),
        "/parallel", on(Schedulers.parallel(), () -> Backend.BODY),
        "/parallel/long", on(Schedulers.parallel(), ThinService::longTask));
  }

  private static Mono<String> on(Scheduler scheduler, Callable<String> work) {
    return Mono.fromCallable(work).subscribeOn(scheduler);
  }

  private static String sleep(int millis) throws InterruptedException {
    Thread.sleep(millis);
    return Backend.BODY;
  }

  private static String longTask() {
    ShortTaskRun.compute(30);
    return Backend.BODY;
  }
}
