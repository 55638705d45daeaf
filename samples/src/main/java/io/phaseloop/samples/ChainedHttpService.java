package io.phaseloop.samples;

import static io.phaseloop.samples.HttpService.json;

import io.phaseloop.AbortSignal;
import io.phaseloop.Promise;
import io.phaseloop.crypto.Crypto;
import io.phaseloop.fs.Fs;
import io.phaseloop.http.Http;
import io.phaseloop.http.HttpServer;
import io.phaseloop.http.IncomingMessage;
import io.phaseloop.http.ServerResponse;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import reactor.core.publisher.Sinks;
import reactor.netty.http.client.HttpClient;

/** The steps of {@link HttpService} that await, as chains of promises, which JDK 17 can run. */
final class ChainedHttpService {
  private final Sinks.Empty<Void> stopping = Sinks.empty();
  private final HttpClient backend;
  private final Path file;
  private long requests;

  private ChainedHttpService(HttpClient backend, Path file) {
    this.backend = backend;
    this.file = file;
  }

  static Promise<Void> serve(InetSocketAddress address, Path file, HttpClient client) {
    return Fs.stat(file)
        .thenCompose(
            stats -> {
              if (!stats.isFile()) {
                throw new Serving.UsageException(file + " is not a regular file");
              }
              return Http.createServer(HttpService::playBackend).listen(0, Serving.LOOPBACK);
            })
        .thenCompose(
            at -> new ChainedHttpService(client.remoteAddress(() -> at), file).listen(address));
  }

  private Promise<Void> listen(InetSocketAddress address) {
    Promise<Void> stop = Serving.stopSignal();
    HttpServer server = Http.createAsyncServer(this::route);
    return server
        .listen(address)
        .thenAccept(bound -> System.out.print(HttpService.TRY.formatted(Serving.text(bound))))
        .thenCompose(listening -> stop)
        .thenRun(stopping::tryEmitEmpty)
        .thenCompose(stopped -> Serving.close(server));
  }

  private Promise<Void> route(IncomingMessage request, ServerResponse response) {
    long count = ++requests;
    return switch (request.method() + " " + request.path()) {
      case "GET /" -> Promise.resolve().thenRun(() -> HttpService.status(response, count));
      case "GET /file" -> download(response);
      case "PUT /hash", "POST /hash" ->
          Crypto.hash("SHA-256", request).thenAccept(hash -> HttpService.digest(response, hash));
      case "GET /events" -> HttpService.events(response, stopping.asMono());
      case "GET /outbound" -> outbound("/", HttpService.PATIENCE, request, response);
      case "GET /outbound/hang" -> outbound("/hang", HttpService.IMPATIENCE, request, response);
      default ->
          Promise.resolve()
              .thenRun(() -> json(response.setStatus(404), "{\"error\":\"no such route\"}"));
    };
  }

  private Promise<Void> download(ServerResponse response) {
    return Fs.stat(file)
        .thenCompose(
            stats -> {
              response.setHeader("Content-Length", Long.toString(stats.size()));
              response.setHeader("Content-Type", "application/octet-stream");
              return Fs.createReadStream(file).pipeTo(response);
            });
  }

  private Promise<Void> outbound(
      String path, Duration limit, IncomingMessage request, ServerResponse response) {
    AbortSignal timeout = AbortSignal.timeout(limit);
    return HttpService.get(backend, path, AbortSignal.any(request.signal(), timeout))
        .thenAccept(reply -> json(response, "{\"backend\":" + reply + "}"))
        .catchCompose(
            error -> {
              if (!timeout.isAborted()) {
                return Promise.reject(error);
              }
              json(response.setStatus(504), "{\"error\":\"the backend took too long\"}");
              return Promise.resolve();
            });
  }
}
