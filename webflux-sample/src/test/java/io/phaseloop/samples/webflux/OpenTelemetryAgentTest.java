package io.phaseloop.samples.webflux;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.IoEventLoop;
import io.opentelemetry.api.GlobalOpenTelemetry;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.context.Context;
import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.Promise;
import io.phaseloop.reactor.LoopNetty;
import io.phaseloop.reactor.LoopSchedulers;
import io.phaseloop.rxjava.LoopRxSchedulers;
import io.reactivex.rxjava3.core.Single;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.netty.DisposableServer;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;

/** The real agent, with no setting but those that keep it to the log. */
@Timeout(ChildJvm.LIMIT_SECONDS)
class OpenTelemetryAgentTest {
  private static final Duration SOON = Duration.ofMillis(2);

  @Test
  void tracesStayWhole() throws Exception {
    String log =
        ChildJvm.run(
            Program.class,
            ChildJvm.classPathWithout("(spring|logback|log4j|jul|slf4j|micrometer)-.*"),
            "-javaagent:target/agent/opentelemetry-javaagent.jar",
            "-Dotel.traces.exporter=console",
            "-Dotel.metrics.exporter=none",
            "-Dotel.logs.exporter=none");

    assertThat(hops(null).keySet())
        .allSatisfy(
            hop ->
                assertThat(traces(log, "after " + hop))
                    .as(hop)
                    .hasSize(1)
                    .isEqualTo(traces(log, "before " + hop)));
    assertThat(traces(log, "GET"))
        .as("the client's and the server's span")
        .hasSize(2)
        .containsOnly(traces(log, "before HTTP").get(0));
    assertThat(traces(log, "in handler")).isEqualTo(traces(log, "before HTTP"));
    assertThat(log).contains("left on the loop: false");
  }

  private static List<String> traces(String log, String span) {
    return Pattern.compile("'" + Pattern.quote(span) + "' : ([0-9a-f]{32}) ")
        .matcher(log)
        .results()
        .map(match -> match.group(1))
        .toList();
  }

  /** Ways to run a callback later. */
  @SuppressWarnings({"FutureReturnValueIgnored", "CheckReturnValue"}) // The callback is awaited.
  private static Map<String, Consumer<Runnable>> hops(Loop loop) {
    Map<String, Consumer<Runnable>> hops = new LinkedHashMap<>();
    hops.put(
        "subscribeOn",
        end -> Mono.fromRunnable(end).subscribeOn(Schedulers.parallel()).subscribe());
    hops.put(
        "publishOn",
        end -> Flux.just(1).hide().publishOn(Schedulers.single()).subscribe(one -> end.run()));
    hops.put("delay", end -> Mono.delay(SOON).subscribe(tick -> end.run()));
    hops.put("timeout", end -> Mono.never().timeout(SOON).subscribe(null, error -> end.run()));
    hops.put("Reactor task", end -> Schedulers.parallel().schedule(end, 2, MILLISECONDS));
    hops.put("RxJava timer", end -> Single.timer(2, MILLISECONDS).subscribe(tick -> end.run()));
    hops.put("RxJava task", end -> computation().scheduleDirect(end));
    hops.put("RxJava worker", end -> computation().createWorker().schedule(end, 2, MILLISECONDS));
    hops.put("execute", end -> loop.execute(end));
    hops.put(
        "call",
        end ->
            loop.call(
                () -> {
                  end.run();
                  return Promise.resolve(1);
                }));
    hops.put("setTimeout", end -> loop.execute(() -> loop.setTimeout(end, SOON)));
    hops.put("setImmediate", end -> loop.execute(() -> loop.setImmediate(end)));
    hops.put("nextTick", end -> loop.execute(() -> loop.nextTick(end)));
    hops.put("promise", end -> loop.execute(() -> loop.delay(SOON).thenAccept(none -> end.run())));
    hops.put(
        "pool",
        end ->
            loop.execute(
                () ->
                    loop.pool()
                        .cpu()
                        .submit(
                            () -> {
                              end.run();
                              return 1;
                            })));
    hops.put("Netty execute", end -> netty(loop).execute(end));
    hops.put("Netty submit", end -> netty(loop).submit(end));
    hops.put("Netty schedule", end -> netty(loop).schedule(end, 2, MILLISECONDS));
    hops.put(
        "Netty callable", end -> netty(loop).schedule(Executors.callable(end), 2, MILLISECONDS));
    hops.put("HTTP", OpenTelemetryAgentTest::callServer);
    return hops;
  }

  private static IoEventLoop netty(Loop loop) {
    return loop.asNetty();
  }

  private static io.reactivex.rxjava3.core.Scheduler computation() {
    return io.reactivex.rxjava3.schedulers.Schedulers.computation();
  }

  private static void callServer(Runnable end) {
    HttpClient.create()
        .get()
        .uri("http://127.0.0.1:" + Program.server.port())
        .responseSingle((response, body) -> body.asString())
        .delayElement(SOON)
        .subscribe(body -> end.run());
  }

  private static Span span(String name) {
    return GlobalOpenTelemetry.getTracer("test").spanBuilder(name).startSpan();
  }

  static final class Program {
    static DisposableServer server;

    public static void main(String[] args) {
      LoopGroup loops = Loop.builder().daemon(true).startGroup("io", 1);
      Loop loop = loops.next();
      LoopSchedulers.install();
      LoopRxSchedulers.install();
      LoopNetty.install(loops);
      Mono<String> reply =
          Mono.delay(SOON).doOnNext(tick -> span("in handler").end()).thenReturn("reply");
      server =
          HttpServer.create()
              .host("127.0.0.1")
              .handle((in, out) -> out.sendString(reply))
              .bindNow();
      hops(loop).forEach(Program::cross);
      System.out.println(
          "left on the loop: "
              + CompletableFuture.supplyAsync(() -> Span.current().getSpanContext().isValid(), loop)
                  .join());
    }

    private static void cross(String name, Consumer<Runnable> hop) {
      CompletableFuture<Void> crossed = new CompletableFuture<>();
      Span before = span("before " + name);
      Runnable arrive =
          () -> {
            span("after " + name).end();
            crossed.complete(null);
          };
      Context.root().with(before).wrap(() -> hop.accept(arrive)).run();
      before.end();
      crossed.join();
    }
  }
}
