package io.phaseloop.soak;

import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.Promise;
import io.phaseloop.SystemException;
import io.phaseloop.ThrowingSupplier;
import io.phaseloop.bench.net.Payload;
import io.phaseloop.http.Http;
import io.phaseloop.http.HttpOptions;
import io.phaseloop.http.HttpServer;
import io.phaseloop.http.IncomingMessage;
import io.phaseloop.http.ServerResponse;
import io.phaseloop.net.Cluster;
import io.phaseloop.net.Net;
import io.phaseloop.net.Server;
import io.phaseloop.net.Socket;
import io.phaseloop.net.SocketOptions;
import io.phaseloop.net.TlsOptions;
import io.phaseloop.reactor.LoopSchedulers;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.stream.WritableStream;
import io.phaseloop.zlib.Zlib;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import reactor.core.publisher.Flux;

/** HTTP and echo servers on loopback, plain and with TLS, each a cluster over the same loops. */
final class Servers {
  /** Each answers with the {@link Slice} that its query names. */
  static final List<String> DOWNLOADS = List.of("/whole", "/file", "/pieces", "/slow", "/gzip");

  final InetSocketAddress http;
  final InetSocketAddress https;
  final InetSocketAddress tcp;
  final InetSocketAddress tls;
  private final List<Cluster> clusters = new ArrayList<>();
  private final Ledger ledger;
  private final Path file;

  Servers(LoopGroup loops, Ledger ledger, Path file, Path keyStore) {
    this.ledger = ledger;
    this.file = file;
    SocketOptions plain = SocketOptions.defaults();
    SocketOptions secure = plain.tls(TlsOptions.defaults().keyStore(keyStore, Payload.PASSWORD));
    http = listen(loops, () -> web(plain));
    https = listen(loops, () -> web(secure));
    tcp = listen(loops, () -> Net.createServer(plain, this::echo));
    tls = listen(loops, () -> Net.createServer(secure, this::echo));
  }

  /** Closes gracefully, so it waits for any connection that was left open. */
  void close() {
    clusters.forEach(
        cluster -> {
          Operation closing = ledger.begin("cluster close", 0);
          var unused = cluster.close().thenRun(() -> closing.complete(() -> {}));
        });
  }

  private InetSocketAddress listen(LoopGroup loops, ThrowingSupplier<Server> factory) {
    InetSocketAddress any = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    Cluster cluster = Cluster.listen(loops, any, factory).join();
    clusters.add(cluster);
    return cluster.address();
  }

  private Promise<Void> echo(Socket socket) {
    Operation operation = ledger.begin("served: echo", 0);
    return served(operation, operation.watch(socket).pipeTo(socket));
  }

  private HttpServer web(SocketOptions options) {
    HttpServer server =
        Http.createAsyncServer(
            HttpOptions.defaults().socket(options),
            (request, response) -> {
              Operation operation = ledger.begin("served: HTTP", 0);
              return served(operation, answer(request, operation.watch(response)));
            });
    // The operation has judged the error already.
    server.onRequestError((request, error) -> {});
    return server;
  }

  private static Promise<Void> served(Operation operation, Promise<Void> work) {
    operation.mayFail();
    operation.endWith(work, done -> {});
    return work;
  }

  private Promise<Void> answer(IncomingMessage request, ServerResponse response) {
    Slice slice = Slice.of(request.url());
    return switch (request.path()) {
      case "/whole" -> {
        response.end(slice.bytes());
        yield response.finished();
      }
      case "/file" -> slice.readFrom(file).pipeTo(response);
      case "/pieces" -> ReadableStream.from(slice.pieces()).pipeTo(response);
      case "/slow" ->
          response.pipeFrom(
              Flux.fromIterable(slice.pieces())
                  .delayElements(Duration.ofMillis(1), LoopSchedulers.from(Loop.current())));
      case "/gzip" ->
          slice
              .readFrom(file)
              .pipeThrough(Zlib.createGzip())
              .pipeTo(response.setHeader("Content-Encoding", "gzip"));
      case "/echo" -> request.pipeTo(response);
      case "/upload" -> {
        Slice.Arrival arrival = slice.new Arrival();
        yield request
            .pipeTo(WritableStream.<ByteBuffer>of(arrival::add))
            .thenRun(() -> response.setStatus(arrival.isRight() ? 204 : 422).end());
      }
      default -> Promise.reject(SystemException.of("ENOENT", "route"));
    };
  }
}
