package io.phaseloop.reactor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.http.Http;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.netty.ByteBufFlux;
import reactor.netty.http.HttpResources;
import reactor.netty.http.client.HttpClient;
import reactor.netty.resources.ConnectionProvider;

/** The loop's own HTTP server, with Reactor Netty's client and Reactor's publishers. */
class HttpServerTest {
  private final Loop loop = Loop.start("http");
  private final ConnectionProvider oneConnection = ConnectionProvider.create("one", 1);

  @AfterEach
  void close() {
    oneConnection.dispose();
    HttpResources.disposeLoopsAndConnections();
    loop.close();
  }

  @Test
  void echoesChunkedUploadsWithATrailerOnOneConnection() {
    HttpClient client =
        serve(
            (request, response) -> {
              response.addTrailer("Peer", request.socket().remoteAddress().toString());
              return request.pipeTo(response);
            });
    Flux<String> lines = Flux.range(0, 2_000).map(line -> line + "\n");
    String whole = String.join("", lines.collectList().block());

    List<String> peers =
        Flux.range(0, 3)
            .concatMap(
                round ->
                    client
                        .post()
                        .send(ByteBufFlux.fromString(lines))
                        .responseSingle(
                            (response, body) ->
                                body.asString()
                                    .filter(whole::equals)
                                    .flatMap(same -> response.trailerHeaders())))
            .map(trailers -> trailers.get("peer"))
            .collectList()
            .block();

    assertThat(peers).hasSize(3).containsOnly(peers.get(0));
  }

  @Test
  void clientThatLeavesCancelsTheFluxBehindItsResponse() {
    CompletableFuture<Void> cancelled = new CompletableFuture<>();
    Flux<ByteBuffer> events =
        Flux.just(UTF_8.encode("data: first\n\n"))
            .concatWith(Flux.never())
            .doOnCancel(() -> cancelled.complete(null));
    HttpClient client = serve((request, response) -> response.pipeFrom(events));

    assertThat(client.get().responseContent().asString().blockFirst()).startsWith("d");

    cancelled.join();
  }

  private HttpClient serve(Http.AsyncHandler handler) {
    InetSocketAddress address =
        loop.call(() -> Http.createAsyncServer(handler).listen(0, "127.0.0.1")).join();
    return HttpClient.create(oneConnection).remoteAddress(() -> address);
  }
}
