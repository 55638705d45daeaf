package io.phaseloop.faults;

import static io.phaseloop.testing.Certificates.file;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.ThrowingSupplier;
import io.phaseloop.fs.Fs;
import io.phaseloop.http.Http;
import io.phaseloop.http.HttpOptions;
import io.phaseloop.http.HttpServer;
import io.phaseloop.http.IncomingMessage;
import io.phaseloop.http.ServerResponse;
import io.phaseloop.net.Socket;
import io.phaseloop.net.SocketOptions;
import io.phaseloop.net.TlsOptions;
import io.phaseloop.stream.LoopStream;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.testing.Loops;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ssl.SSLContext;

/** An HTTP server with a route for each way of answering, which counts how often things end. */
final class Site {
  static final String GET = "GET %s HTTP/1.1\r\nHost: h\r\n\r\n";
  static final String BODY = "hello, world";
  static final String CHUNKED =
      "POST /body HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n";

  /** Each part that a request can have. */
  static final String UPLOADS =
      CHUNKED
          + "5;a=b\r\nhello\r\n7\r\n, world\r\n0\r\nSum: 1\r\n\r\n"
          + "PUT /body HTTP/1.1\r\nHost: h\r\nContent-Length: 12\r\n\r\n"
          + BODY;

  static final TlsOptions SERVING = TlsOptions.defaults().cert(file("ec.pem"), file("ec.key"));
  static final TlsOptions TRUSTING = TlsOptions.defaults().ca(file("root.pem"));
  static final Duration SILENCE = Duration.ofMinutes(10);
  private static final ByteBuffer BLOCK = ByteBuffer.allocate(64 * 1024);

  final Queue<Socket> sockets = new ConcurrentLinkedQueue<>();
  final Queue<String> bodies = new ConcurrentLinkedQueue<>();
  private final Queue<Map.Entry<String, AtomicInteger>> ends = new ConcurrentLinkedQueue<>();
  private final Path file;

  Site(Path file) {
    this.file = file;
  }

  /** On a loop. A handler's failure is logged. */
  HttpServer create(boolean secure) {
    SocketOptions plain = SocketOptions.defaults();
    HttpServer server =
        Http.createAsyncServer(
            HttpOptions.defaults().timeout(SILENCE).socket(secure ? plain.tls(SERVING) : plain),
            this::answer);
    server.onConnection(socket -> sockets.add(watch(socket)));
    return server.setUpgradeHandler("echo", (request, socket) -> echo(socket));
  }

  void echo(Socket socket) {
    socket.setTimeout(SILENCE).onTimeout(socket::destroy);
    watch(socket.pipeTo(socket), "echo");
  }

  <S extends LoopStream> S watch(S stream) {
    stream.onClose(counter(stream.toString())::incrementAndGet);
    return stream;
  }

  /** What the server has taken from its clients. On its loop. */
  long bytesRead() {
    return sockets.stream().mapToLong(Socket::bytesRead).sum();
  }

  boolean hasEnded() {
    return ends.stream().allMatch(end -> end.getValue().get() > 0);
  }

  void assertEachEndedOnce() {
    assertThat(ends).isNotEmpty().filteredOn(end -> end.getValue().get() != 1).isEmpty();
  }

  /** Turns the loop until something holds there. */
  static void await(Loop loop, ThrowingSupplier<Boolean> condition) {
    do {
      assertThat(Thread.currentThread().isInterrupted()).as("out of time").isFalse();
      Loops.turn(loop);
    } while (!Loops.ask(loop, condition));
  }

  static java.net.Socket dial(InetSocketAddress address) throws IOException {
    java.net.Socket client = new java.net.Socket(address.getAddress(), address.getPort());
    client.setSoTimeout(30_000);
    client.setTcpNoDelay(true);
    return client;
  }

  static java.net.Socket secure(SSLContext context, java.net.Socket plain) throws IOException {
    return context.getSocketFactory().createSocket(plain, "localhost", plain.getPort(), false);
  }

  static void send(java.net.Socket client, String text) throws IOException {
    client.getOutputStream().write(text.getBytes(ISO_8859_1));
  }

  /** The status of the next answer, whose head this takes. It is empty if none comes. */
  static String status(java.net.Socket client) throws IOException {
    StringBuilder head = new StringBuilder();
    while (head.indexOf("\r\n\r\n") < 0) {
      int next = client.getInputStream().read();
      if (next < 0) {
        return head.toString();
      }
      head.append((char) next);
    }
    return head.substring(9, 12);
  }

  static void assertServes(InetSocketAddress address, SSLContext tls) throws IOException {
    try (java.net.Socket plain = dial(address)) {
      java.net.Socket client = tls == null ? plain : secure(tls, plain);
      send(client, GET.formatted("/"));
      assertThat(status(client)).isEqualTo("200");
    }
  }

  private Promise<?> answer(IncomingMessage request, ServerResponse response) {
    watch(response);
    Promise<?> work =
        switch (request.path()) {
          case "/body" ->
              watch(request)
                  .readText(1024)
                  .thenAccept(
                      body -> {
                        bodies.add(body);
                        response.end(body + request.trailers().names());
                      });
          // A file has no close event if its loop ends first. The pipe's promise covers it.
          case "/file" -> Fs.createReadStream(file).pipeTo(response);
          case "/endless" ->
              watch(ReadableStream.from(Collections.nCopies(Integer.MAX_VALUE, BLOCK)))
                  .pipeTo(response);
          case "/never" -> {
            response.flushHeaders();
            yield response.finished();
          }
          default -> {
            response.end();
            yield response.finished();
          }
        };
    watch(work, request.toString());
    return work;
  }

  private void watch(Promise<?> work, String name) {
    AtomicInteger count = counter(name);
    work.whenSettled(value -> count.incrementAndGet(), error -> count.incrementAndGet());
  }

  private AtomicInteger counter(String name) {
    AtomicInteger count = new AtomicInteger();
    ends.add(Map.entry(name, count));
    return count;
  }

  /** More than the kernel buffers between two sockets. */
  static Path largeFile(Path directory) throws IOException {
    Path large = directory.resolve("large");
    try (RandomAccessFile sparse = new RandomAccessFile(large.toFile(), "rw")) {
      sparse.setLength(64 << 20);
    }
    return large;
  }
}
