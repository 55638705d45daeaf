package io.phaseloop.samples;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.phaseloop.AbortSignal;
import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.Promise;
import io.phaseloop.Registration;
import io.phaseloop.crypto.Crypto;
import io.phaseloop.fs.Fs;
import io.phaseloop.http.Http;
import io.phaseloop.http.HttpServer;
import io.phaseloop.http.IncomingMessage;
import io.phaseloop.http.ServerResponse;
import io.phaseloop.reactor.LoopNetty;
import io.phaseloop.reactor.LoopSchedulers;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.netty.http.client.HttpClient;

/**
 * {@code ./demo http [ADDRESS [FILE]]}: a small service. Its server, its backend, Reactor Netty's
 * client and the timers of a {@code Flux} all share one thread.
 */
public final class HttpService {
  private static final Duration TICK = Duration.ofMillis(500);
  private static final Duration PATIENCE = Duration.ofSeconds(20);
  private static final Duration IMPATIENCE = Duration.ofSeconds(1);
  private static final String TRY =
      """
      Listening on %1$s. Try:
        curl http://%1$s/                   # JSON
        curl -o copy http://%1$s/file       # a file, with no copy in memory
        curl -T copy http://%1$s/hash       # an upload, hashed as it arrives
        curl -N http://%1$s/events          # server-sent events from a Flux
        curl http://%1$s/outbound           # a call to a backend
        curl http://%1$s/outbound/hang      # one that is aborted after a second
      Ctrl-C or SIGTERM stops it.
      """;

  private final Loop loop = Loop.current();
  private final Sinks.Empty<Void> stopping = Sinks.empty();
  private final HttpClient backend;
  private final Path file;
  private long requests;

  private HttpService(HttpClient backend, Path file) {
    this.backend = backend;
    this.file = file;
  }

  public static void main(String[] args) {
    Serving.run("http [ADDRESS [FILE]]", loops -> start(loops, List.of(args)));
  }

  private static Promise<Void> start(LoopGroup loops, List<String> args) {
    InetSocketAddress address = Serving.addressIn(args, 2);
    Path file =
        args.size() == 2
            ? Path.of(args.get(1))
            : Path.of(System.getProperty("java.home"), "lib", "modules");
    HttpClient client = HttpClient.create().runOn(LoopNetty.resources(loops));
    return Fs.stat(file)
        .thenCompose(
            stats -> {
              if (!stats.isFile()) {
                throw new Serving.UsageException(file + " is not a regular file");
              }
              return Http.createAsyncServer(HttpService::playBackend).listen(0, Serving.LOOPBACK);
            })
        .thenCompose(at -> new HttpService(client.remoteAddress(() -> at), file).serve(address));
  }

  private Promise<Void> serve(InetSocketAddress address) {
    Promise<Void> stop = Serving.stopSignal();
    HttpServer server = Http.createAsyncServer(this::route);
    return server
        .listen(address)
        .thenAccept(bound -> System.out.print(TRY.formatted(Serving.text(bound))))
        .thenCompose(listening -> stop)
        .thenCompose(
            stopped -> {
              // Other responses end by themselves.
              stopping.tryEmitEmpty();
              return Serving.close(server);
            });
  }

  private Promise<?> route(IncomingMessage request, ServerResponse response) {
    requests++;
    return switch (request.method() + " " + request.path()) {
      case "GET /" ->
          json(response, "{\"loop\":\"" + loop.name() + "\",\"requests\":" + requests + "}");
      case "GET /file" -> download(response);
      case "PUT /hash", "POST /hash" ->
          Crypto.hash("SHA-256", request)
              .then(HexFormat.of()::formatHex)
              .thenCompose(hex -> json(response, "{\"sha256\":\"" + hex + "\"}"));
      case "GET /events" -> events(response);
      case "GET /outbound" -> outbound("/", PATIENCE, request, response);
      case "GET /outbound/hang" -> outbound("/hang", IMPATIENCE, request, response);
      default -> json(response.setStatus(404), "{\"error\":\"no such route\"}");
    };
  }

  private Promise<Void> download(ServerResponse response) {
    return Fs.stat(file)
        .thenCompose(
            stats -> {
              response.setHeader("Content-Type", "application/octet-stream");
              response.setHeader("Content-Length", Long.toString(stats.size()));
              return Fs.createReadStream(file).pipeTo(response);
            });
  }

  /** A client that reads slowly misses ticks, and one that leaves cancels the Flux. */
  private Promise<Void> events(ServerResponse response) {
    response.setHeader("Content-Type", "text/event-stream").setHeader("Cache-Control", "no-store");
    return response.pipeFrom(
        Flux.interval(Duration.ZERO, TICK, LoopSchedulers.from(loop))
            .onBackpressureDrop()
            .doOnCancel(() -> System.out.println("A stream of events has stopped."))
            .takeUntilOther(stopping.asMono())
            .map(tick -> UTF_8.encode("data: " + tick + "\n\n")));
  }

  /** The call is given up when time runs out, or when our own client leaves. */
  private Promise<Void> outbound(
      String path, Duration limit, IncomingMessage request, ServerResponse response) {
    AbortSignal timeout = AbortSignal.timeout(limit);
    Mono<String> call = backend.get().uri(path).responseContent().aggregate().asString();
    return promiseOf(call, AbortSignal.any(request.signal(), timeout))
        .thenCompose(reply -> json(response, "{\"backend\":" + reply.strip() + "}"))
        .catchCompose(
            error ->
                timeout.isAborted()
                    ? json(response.setStatus(504), "{\"error\":\"the backend took too long\"}")
                    : Promise.reject(error));
  }

  /**
   * Aborting cancels the subscription, which closes the connection, and rejects with its reason.
   */
  private static <T> Promise<T> promiseOf(Mono<T> mono, AbortSignal signal) {
    CompletableFuture<T> outcome = mono.toFuture();
    Registration cancelling = signal.onAbort(reason -> outcome.cancel(false));
    return Promise.from(outcome).andFinally(cancelling::remove).andFinally(signal::throwIfAborted);
  }

  private static Promise<Void> playBackend(IncomingMessage request, ServerResponse response) {
    if (!request.path().equals("/hang")) {
      return json(response, "{\"answer\":42}");
    }
    request.signal().onAbort(reason -> System.out.println("The backend's caller has hung up."));
    return Promise.resolve();
  }

  private static Promise<Void> json(ServerResponse response, String json) {
    response.setHeader("Content-Type", "application/json").end(json + "\n");
    return Promise.resolve();
  }
}
