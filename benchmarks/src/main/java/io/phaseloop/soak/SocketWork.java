package io.phaseloop.soak;

import static io.phaseloop.soak.Operation.require;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.phaseloop.Promise;
import io.phaseloop.bench.net.Payload;
import io.phaseloop.net.Net;
import io.phaseloop.net.Socket;
import io.phaseloop.net.SocketOptions;
import io.phaseloop.net.TlsOptions;
import io.phaseloop.stream.ByteStreams;
import io.phaseloop.stream.ReadableStream;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** Connections of our own client, which a cancel destroys, aborts or resets. */
final class SocketWork {
  private final SocketOptions plain =
      SocketOptions.defaults().allowHalfOpen(true).connectTimeout(Duration.ofMinutes(2));
  private final SocketOptions secure;
  private final Servers servers;
  private final Path file;

  SocketWork(Servers servers, Path file, Path keyStore) {
    this.servers = servers;
    this.file = file;
    TlsOptions trust = TlsOptions.defaults().trustStore(keyStore, Payload.PASSWORD);
    secure = plain.tls(trust.servername("localhost"));
  }

  void echo(Operation operation) {
    Socket socket = connect(operation, servers.tcp, servers.tls);
    Slice slice = Slice.pick(operation, Slice.ALL.length());
    ReadableStream<ByteBuffer> source =
        operation.random.nextBoolean() ? slice.readFrom(file) : ReadableStream.from(slice.pieces());
    Slice.Arrival arrival = slice.new Arrival();
    socket.onData(arrival::add);
    operation.endWith(
        Promise.all(List.of(operation.watch(source).pipeTo(socket), socket.finished())),
        done -> arrival.check());
  }

  /** The last is HTTP/1.0, so that its file comes with no framing and ends the connection. */
  void pipelinedRequests(Operation operation) {
    Socket socket = connect(operation, servers.http, servers.https);
    Slice first = Slice.pick(operation, 32 << 10);
    Slice last = Slice.pick(operation, 256 << 10);
    int count = operation.upTo(8);
    socket.write(("GET /whole" + first.query() + " HTTP/1.1\r\nHost: soak\r\n\r\n").repeat(count));
    socket.write("GET /file" + last.query() + " HTTP/1.0\r\n\r\n");
    operation.endWith(
        ByteStreams.readAll(socket, 1 << 20).andFinally(socket::destroy),
        all -> {
          for (int i = 0; i <= count; i++) {
            checkAnswer(all, i < count ? first : last);
          }
          require(!all.hasRemaining(), "bytes follow the last answer");
        });
  }

  private static void checkAnswer(ByteBuffer all, Slice body) {
    String head = ISO_8859_1.decode(all.slice().limit(Math.min(300, all.remaining()))).toString();
    require(head.startsWith("HTTP/1.1 200 "), head);
    int start = all.position() + head.indexOf("\r\n\r\n") + 4;
    body.check(all.slice(start, body.length()));
    all.position(start + body.length());
  }

  private Socket connect(Operation operation, InetSocketAddress clear, InetSocketAddress tls) {
    Socket socket =
        operation.random.nextInt(8) == 0 ? Net.connect(tls, secure) : Net.connect(clear, plain);
    operation.watch(socket).setTimeout(Duration.ofMinutes(30));
    switch (operation.random.nextInt(3)) {
      case 0 -> socket.abortOn(operation.signal());
      case 1 -> operation.maybeCancel(socket::destroy);
      default -> operation.maybeCancel(socket::resetAndDestroy);
    }
    return socket;
  }
}
