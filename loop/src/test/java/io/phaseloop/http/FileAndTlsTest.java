package io.phaseloop.http;

import static io.phaseloop.http.RawClient.get;
import static io.phaseloop.http.RawClient.post;
import static io.phaseloop.testing.Certificates.file;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.Transport;
import io.phaseloop.fs.FileReadStream;
import io.phaseloop.fs.Fs;
import io.phaseloop.net.Cluster;
import io.phaseloop.net.SocketOptions;
import io.phaseloop.net.TlsOptions;
import io.phaseloop.stream.AtEnd;
import io.phaseloop.testing.Certificates;
import io.phaseloop.testing.EachTransport;
import io.phaseloop.testing.Loops;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the server has from {@code net}: files without a copy, TLS and a cluster. */
class FileAndTlsTest extends HttpFixture {
  private static final byte[] BYTES = random(FLOOD);
  private static final HttpOptions SECURE =
      HttpOptions.defaults()
          .socket(
              SocketOptions.defaults()
                  .tls(TlsOptions.defaults().cert(file("ec.pem"), file("ec.key"))));

  private static Path large;

  private final CompletableFuture<FileReadStream> source = new CompletableFuture<>();

  @BeforeAll
  static void writeFile(@TempDir Path folder) throws IOException {
    large = Files.write(folder.resolve("large"), BYTES);
  }

  @EachTransport
  void sendsAFileWithALengthOrInChunksBetweenOtherWrites(Transport transport) throws Exception {
    serveAsync(
        transport,
        (request, response) -> {
          if (request.url().equals("/sized")) {
            response.setHeader("Content-Length", "" + (FLOOD + 2));
          }
          response.write("<");
          return Fs.createReadStream(large)
              .pipeTo(response, AtEnd.KEEP_SINK_OPEN)
              .thenRun(() -> response.end(">"));
        });
    byte[] expected = new byte[FLOOD + 2];
    System.arraycopy(BYTES, 0, expected, 1, FLOOD);
    expected[0] = '<';
    expected[FLOOD + 1] = '>';

    for (String path : List.of("/sized", "/chunked")) {
      assertSameBytes(JDK.send(to(path).build(), BodyHandlers.ofByteArray()).body(), expected);
    }
    assertThat(requestErrors).isEmpty();
  }

  @Test
  void buffersNothingOfAFileForAClientThatDoesNotRead() throws IOException {
    serveFile(Transport.NIO);

    connect().send(get("/")).head();

    await(() -> source.getNow(null).bytesRead() > 0);
    for (int turn = 0; turn < 50; turn++) {
      Loops.turn(loop);
      assertThat(Loops.ask(loop, source.join()::readableLength)).isZero();
    }
  }

  @EachTransport
  void goesOnWithAFileThatIsPausedHalfWay(Transport transport) throws Exception {
    serveFile(transport);

    try (InputStream body = JDK.send(to("/").build(), BodyHandlers.ofInputStream()).body()) {
      Loops.tell(loop, source.join()::pause);
      Loops.tell(loop, source.join()::resume);

      assertSameBytes(body.readAllBytes(), BYTES);
    }
  }

  @EachTransport
  void closesTheFileOfAClientThatLeaves(Transport transport) throws IOException {
    serveFile(transport);
    RawClient client = connect().send(get("/"));
    client.head();

    reset(client.socket);

    await(source.join()::isClosed);
    assertThat(requestErrors).isEmpty();
  }

  @EachTransport
  void answersHeadWithoutTheFileAnd500WithoutOne(Transport transport) throws IOException {
    serveAsync(
        transport,
        (request, response) ->
            Fs.createReadStream(large.resolveSibling(request.url().substring(1))).pipeTo(response));

    RawClient client = connect().send(get("/large").replace("GET", "HEAD") + get("/missing"));

    assertThat(client.head()).isEqualTo("HTTP/1.1 200 OK\n" + KEPT + "\n");
    assertThat(client.response()).isEqualTo(kept("500 Internal Server Error"));
    await(() -> !requestErrors.isEmpty());
    assertThat(requestErrors).containsExactly("ENOENT");
  }

  @Test
  void refusesAFileThatIsLongerThanItsLength() throws IOException {
    serveAsync(
        Transport.NIO,
        (request, response) ->
            Fs.createReadStream(large).pipeTo(response.setHeader("Content-Length", "" + MIB)));

    assertThat(connect().send(get("/")).response()).isEqualTo(kept("500 Internal Server Error"));
    await(() -> !requestErrors.isEmpty());
    assertThat(requestErrors).containsExactly("ERR_HTTP_CONTENT_LENGTH_MISMATCH");
  }

  @EachTransport
  void servesFilesAndUploadsOverTls(Transport transport) throws Exception {
    Http.AsyncHandler handler =
        (request, response) ->
            request.method().equals("GET")
                ? Fs.createReadStream(large).pipeTo(response)
                : request.readAll(FLOOD).thenAccept(response::end);
    start(transport, () -> Http.createAsyncServer(SECURE, handler));
    HttpClient client = HttpClient.newBuilder().sslContext(Certificates.jdk()).build();
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create("https://localhost:" + address.getPort()));
    byte[] upload = random(MIB);

    assertSameBytes(client.send(request.build(), BodyHandlers.ofByteArray()).body(), BYTES);
    request.POST(BodyPublishers.ofByteArray(upload));
    assertSameBytes(client.send(request.build(), BodyHandlers.ofByteArray()).body(), upload);
  }

  @EachTransport
  void cutsTheDownloadOfAFileThatShrinks(Transport transport, @TempDir Path folder)
      throws Exception {
    Path file = folder.resolve("shrinking");
    Http.AsyncHandler handler = (request, response) -> Fs.createReadStream(file).pipeTo(response);
    HttpClient client = HttpClient.newBuilder().sslContext(Certificates.jdk()).build();
    for (String scheme : List.of("http", "https")) {
      HttpOptions options = scheme.equals("https") ? SECURE : HttpOptions.defaults();
      Files.write(file, BYTES);
      start(transport, () -> Http.createAsyncServer(options, handler));
      URI uri = URI.create(scheme + "://localhost:" + address.getPort());

      try (InputStream body =
          client.send(HttpRequest.newBuilder(uri).build(), BodyHandlers.ofInputStream()).body()) {
        Files.write(file, new byte[1]);

        assertThatThrownBy(body::readAllBytes).as(scheme).isInstanceOf(IOException.class);
      }
      awaitConnections(0);
      loop.close();
      assertThat(requestErrors.toString() + connectionErrors).as(scheme).contains("EIO");
      requestErrors.clear();
      connectionErrors.clear();
    }
  }

  @EachTransport
  void pipelinesRefusesAndClosesOverTls(Transport transport) throws IOException {
    Http.AsyncHandler echo = (request, response) -> request.readText(9).thenAccept(response::end);
    start(transport, () -> Http.createAsyncServer(SECURE, echo));

    try (Socket plain = dial(address);
        RawClient refused = secure(dial(address))) {
      assertThat(refused.send(post("/", 1) + "a" + post("/", 1) + "b" + "nonsense\n\n").rest())
          .isEqualTo(ok("a") + ok("b") + last("400 Bad Request", ""));
      assertThat(secure(plain).send("GET / HTTP/1.0\n\n").response()).isEqualTo(last("200 OK", ""));
      assertThat(plain.getInputStream().readAllBytes()).as("close_notify").isNotEmpty();
    }
    awaitConnections(0);
  }

  /** Bytes that reach a closed socket cause a reset, which drops what its kernel has not sent. */
  @EachTransport
  void lateCloseNotifyDoesNotCutTheLastResponse(Transport transport) throws IOException {
    String body = "x".repeat(12_000);
    Http.Handler handler = (request, response) -> response.end(body);
    start(transport, () -> Http.createServer(SECURE, handler));
    var accepted = nextAccepted();

    try (Socket plain = new Socket()) {
      plain.setReceiveBufferSize(1024);
      plain.connect(address);
      Socket tls = secureSocket(plain);
      RawClient client = new RawClient(tls).send("GET / HTTP/1.0\n\n");
      await(() -> accepted.isDone() && accepted.join().isWritableEnded());
      pass(Duration.ofSeconds(1));
      tls.shutdownOutput();

      assertThat(client.rest()).isEqualTo(last("200 OK", body));
    }
    awaitConnections(0);
  }

  /** A client that closes with our close_notify unread sends a reset, as Python's do. */
  @EachTransport
  void resetAfterTheLastResponseIsNoError(Transport transport) throws IOException {
    Http.Handler handler = (request, response) -> response.end("all");
    start(transport, () -> Http.createServer(SECURE, handler));
    var accepted = nextAccepted();

    try (Socket plain = dial(address)) {
      assertThat(secure(plain).send("GET / HTTP/1.0\n\n").response())
          .isEqualTo(last("200 OK", "all"));
      await(() -> accepted.join().isWritableEnded());
      plain.setSoLinger(true, 0);
    }

    awaitConnections(0);
    assertThat(connectionErrors).isEmpty();
  }

  @Test
  void servesFromEveryLoopOfAClusterAndClosesItsIdleConnections() throws IOException {
    try (LoopGroup loops = LoopGroup.start(2)) {
      Http.Handler name = (request, response) -> response.end(Loop.current().name());
      Cluster cluster = Cluster.listen(loops, ANY_PORT, () -> Http.createServer(name)).join();
      address = cluster.address();
      List<RawClient> clients = List.of(connect(), connect());
      List<String> answers = new ArrayList<>();

      for (RawClient client : clients) {
        answers.add(client.send(get("/") + get("/")).response());
        assertThat(client.response()).isEqualTo(answers.get(answers.size() - 1));
      }
      cluster.close().join();

      assertThat(answers)
          .containsExactlyInAnyOrderElementsOf(
              loops.loops().stream().map(each -> ok(each.name())).toList());
      assertThat(clients.get(0).rest() + clients.get(1).rest()).isEmpty();
    }
  }

  private void serveFile(Transport transport) {
    serveAsync(
        transport,
        (request, response) -> {
          FileReadStream file = Fs.createReadStream(large);
          source.complete(file);
          return file.pipeTo(response);
        });
  }

  private CompletableFuture<io.phaseloop.net.Socket> nextAccepted() {
    CompletableFuture<io.phaseloop.net.Socket> accepted = new CompletableFuture<>();
    Loops.ask(loop, () -> server.onConnection(accepted::complete));
    return accepted;
  }

  private RawClient secure(Socket plain) throws IOException {
    return new RawClient(secureSocket(plain));
  }

  private Socket secureSocket(Socket plain) throws IOException {
    return Certificates.jdk()
        .getSocketFactory()
        .createSocket(plain, "localhost", address.getPort(), true);
  }
}
