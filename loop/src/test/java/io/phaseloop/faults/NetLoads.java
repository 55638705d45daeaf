package io.phaseloop.faults;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.http.Http;
import io.phaseloop.http.HttpOptions;
import io.phaseloop.http.HttpServer;
import io.phaseloop.net.Net;
import io.phaseloop.net.Socket;
import io.phaseloop.net.SocketOptions;
import io.phaseloop.stream.ByteStreams;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.provider.Arguments;

/** Loads for {@link GrowthTest}, with the server and its clients on the one loop. */
final class NetLoads {
  private static final HttpOptions ROOMY = HttpOptions.defaults().maxHeaderSize(1 << 20);
  private static final String POST = "POST / HTTP/1.1\r\nHost: h\r\nConnection: close\r\n";
  private static final String CHUNKED = POST + "Transfer-Encoding: chunked\r\n\r\n";

  private NetLoads() {}

  static Stream<Arguments> all() {
    return Stream.of(
        load("connections at once", n -> serve(false, n / 200, List.of(POST + "\r\n"))),
        whole("pipelined requests", n -> Site.GET.formatted("/").repeat(n / 2) + POST + "\r\n"),
        whole("headers", n -> POST + repeat(n, i -> "h" + i + ": a\r\n") + "\r\n"),
        whole("chunks of a body", n -> CHUNKED + "1\r\na\r\n".repeat(n) + "0\r\n\r\n"),
        whole("trailers", n -> CHUNKED + "0\r\n" + repeat(n, i -> "h" + i + ": a\r\n") + "\r\n"),
        load("pieces of a header", n -> serve(false, 1, pieces(n / 4))),
        load("TLS records", n -> serve(true, 1, pieces(n / 10))));
  }

  private static Arguments load(String name, IntFunction<Promise<?>> load) {
    return argumentSet(name, load);
  }

  private static Arguments whole(String name, IntFunction<String> request) {
    return load(name, n -> serve(false, 1, List.of(request.apply(n))));
  }

  private static String repeat(int count, IntFunction<String> line) {
    return IntStream.range(0, count).mapToObj(line).collect(joining());
  }

  private static List<String> pieces(int count) {
    List<String> pieces = new ArrayList<>(Collections.nCopies(count, "a".repeat(100)));
    pieces.add(0, POST + "Name: ");
    pieces.add("\r\n\r\n");
    return pieces;
  }

  private static Promise<?> serve(boolean secure, int clients, List<String> pieces) {
    SocketOptions plain = SocketOptions.defaults();
    HttpServer server =
        Http.createAsyncServer(
            ROOMY.socket(secure ? plain.tls(Site.SERVING) : plain),
            (request, response) -> request.readAll(1 << 20).thenRun(() -> response.end("done")));
    SocketOptions calling = secure ? plain.tls(Site.TRUSTING) : plain;
    return server
        .listen(0, "127.0.0.1")
        .thenCompose(
            address ->
                Promise.all(
                    Stream.generate(() -> ask(Net.connect(address, calling), pieces.iterator()))
                        .limit(clients)
                        .toList()))
        .finallyCompose(server::close);
  }

  /** Sends a piece in each iteration. */
  private static Promise<Void> ask(Socket client, Iterator<String> pieces) {
    client
        .connected()
        .thenCompose(
            connected ->
                Promise.whileTrue(
                    pieces::hasNext,
                    () -> {
                      client.write(pieces.next());
                      return Loop.current().immediate();
                    }));
    return ByteStreams.readAll(client, Integer.MAX_VALUE)
        .thenAccept(all -> assertThat(ISO_8859_1.decode(all).toString()).endsWith("done"));
  }
}
