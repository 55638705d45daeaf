package io.phaseloop.samples;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.phaseloop.AbortException;
import io.phaseloop.AbortSignal;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.crypto.Crypto;
import io.phaseloop.fs.Fs;
import io.phaseloop.http.Http;
import io.phaseloop.http.HttpServer;
import io.phaseloop.http.IncomingMessage;
import io.phaseloop.http.ServerResponse;
import io.phaseloop.reactor.LoopNetty;
import io.phaseloop.reactor.LoopSchedulers;
import io.phaseloop.stream.Publishers;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.netty.http.client.HttpClient;

/**
 * {@code ./demo http [ADDRESS [FILE]]}: a small service. Its server, its backend, Reactor Netty's
 * client and the timers of a {@code Flux} all share one thread. On a JDK with no async functions,
 * {@link ChainedHttpService} runs in its place.
 */
public final class HttpService {
  private static final Duration TICK = Duration.ofMillis(500);
  static final Duration PATIENCE = Duration.ofSeconds(20);
  static final Duration IMPATIENCE = Duration.ofSeconds(1);
  static final String TRY =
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

  private final Sinks.Empty<Void> stopping = Sinks.empty();
  private final HttpClient backend;
  private final Path file;
  private long requests;

  private HttpService(HttpClient backend, Path file) {
    this.backend = backend;
    this.file = file;
  }

  public static void main(String[] args) {
    Serving.run(
        "http [ADDRESS [FILE]]",
        loops -> {
          InetSocketAddress address = Serving.addressIn(List.of(args), 2);
          Path file =
              args.length == 2
                  ? Path.of(args[1])
                  : Path.of(System.getProperty("java.home"), "lib", "modules");
          HttpClient client = HttpClient.create().runOn(LoopNetty.resources(loops));
          return Promise.isAsyncSupported()
              ? Promise.async(() -> serve(address, file, client))
              : ChainedHttpService.serve(address, file, client);
        });
  }

  private static void serve(InetSocketAddress address, Path file, HttpClient client)
      throws Exception {
    if (!Fs.stat(file).await().isFile()) {
      throw new Serving.UsageException(file + " is not a regular file");
    }
    InetSocketAddress backend =
        Http.createServer(HttpService::playBackend).listen(0, Serving.LOOPBACK).await();
    HttpService service = new HttpService(client.remoteAddress(() -> backend), file);
    HttpServer server =
        Http.createAsyncServer(
            (request, response) -> Promise.async(() -> service.route(request, response)));
    Promise<Void> stop = Serving.stopSignal();
    System.out.print(TRY.formatted(Serving.text(server.listen(address).await())));
    stop.await();
    service.stopping.tryEmitEmpty(); // Other responses end by themselves.
    Serving.close(server).await();
  }

  private void route(IncomingMessage request, ServerResponse response) throws Exception {
    requests++;
    switch (request.method() + " " + request.path()) {
      case "GET /" -> status(response, requests);
      case "GET /file" -> {
        response.setHeader("Content-Length", Long.toString(Fs.stat(file).await().size()));
        response.setHeader("Content-Type", "application/octet-stream");
        Fs.createReadStream(file).pipeTo(response).await();
      }
      case "PUT /hash", "POST /hash" -> digest(response, Crypto.hash("SHA-256", request).await());
      case "GET /events" -> events(response, stopping.asMono()).await();
      case "GET /outbound" -> outbound("/", PATIENCE, request, response);
      case "GET /outbound/hang" -> outbound("/hang", IMPATIENCE, request, response);
      default -> json(response.setStatus(404), "{\"error\":\"no such route\"}");
    }
  }

  /** The call is given up when time runs out, or when our own client leaves. */
  private void outbound(
      String path, Duration limit, IncomingMessage request, ServerResponse response)
      throws Exception {
    AbortSignal timeout = AbortSignal.timeout(limit);
    try {
      String reply = get(backend, path, AbortSignal.any(request.signal(), timeout)).await();
      json(response, "{\"backend\":" + reply + "}");
    } catch (AbortException e) {
      if (!timeout.isAborted()) {
        throw e;
      }
      json(response.setStatus(504), "{\"error\":\"the backend took too long\"}");
    }
  }

  /** Aborting cancels the subscription, which closes the connection. */
  static Promise<String> get(HttpClient client, String path, AbortSignal signal) {
    Mono<String> reply = client.get().uri(path).responseContent().aggregate().asString();
    return Publishers.toPromise(reply, signal).then(text -> text == null ? "null" : text.strip());
  }

  /** A client that reads slowly misses ticks, and one that leaves cancels the Flux. */
  static Promise<Void> events(ServerResponse response, Mono<Void> stopping) {
    response.setHeader("Content-Type", "text/event-stream").setHeader("Cache-Control", "no-store");
    return response.pipeFrom(
        Flux.interval(Duration.ZERO, TICK, LoopSchedulers.from(Loop.current()))
            .onBackpressureDrop()
            .doOnCancel(() -> System.out.println("A stream of events has stopped."))
            .takeUntilOther(stopping)
            .map(tick -> UTF_8.encode("data: " + tick + "\n\n")));
  }

  static void playBackend(IncomingMessage request, ServerResponse response) {
    if (request.path().equals("/hang")) {
      request.signal().onAbort(reason -> System.out.println("The backend's caller has hung up."));
    } else {
      json(response, "{\"answer\":42}");
    }
  }

  static void status(ServerResponse response, long requests) {
    json(response, "{\"loop\":\"" + Loop.current().name() + "\",\"requests\":" + requests + "}");
  }

  static void digest(ServerResponse response, byte[] sha256) {
    json(response, "{\"sha256\":\"" + HexFormat.of().formatHex(sha256) + "\"}");
  }

  static void json(ServerResponse response, String json) {
    response.setHeader("Content-Type", "application/json").end(json + "\n");
  }
}
