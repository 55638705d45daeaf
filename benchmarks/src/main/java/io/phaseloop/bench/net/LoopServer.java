package io.phaseloop.bench.net;

import io.phaseloop.Loop;
import io.phaseloop.LoopBuilder;
import io.phaseloop.Promise;
import io.phaseloop.Transport;
import io.phaseloop.fs.Fs;
import io.phaseloop.http.Http;
import io.phaseloop.http.HttpOptions;
import io.phaseloop.http.IncomingMessage;
import io.phaseloop.http.ServerResponse;
import io.phaseloop.net.Net;
import io.phaseloop.net.Server;
import io.phaseloop.net.SocketOptions;
import io.phaseloop.net.TlsOptions;
import io.phaseloop.stream.HighWaterMark;
import io.phaseloop.stream.ReadableStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Supplier;

/** Each {@link Service} on phaseloop, written as a user would, with every timeout running. */
final class LoopServer {
  /** The default would close idle connections before they are counted. */
  private static final HttpOptions OPTIONS =
      HttpOptions.defaults().keepAliveTimeout(Duration.ofMinutes(1));

  private static final ByteBuffer BLOCK = Payload.block();

  private LoopServer() {}

  public static void main(String[] arguments) throws IOException {
    LoopBuilder options = Loop.builder();
    if (arguments[1].equals("io_uring")) {
      options = options.transport(Transport.IO_URING);
    }
    Service service = Service.valueOf(arguments[0]);
    io.phaseloop.bench.http.Server.serveUntilReleased(
        options
            .start("server")
            .call(() -> create(service, Path.of(arguments[2])).listen(0, "127.0.0.1"))
            .join()
            .getPort());
  }

  private static Server create(Service service, Path file) {
    return switch (service) {
      case ECHO -> Net.createServer(socket -> socket.pipeTo(socket));
      case HELLO -> Http.createServer(OPTIONS, LoopServer::hello);
      case HELLO_TLS -> {
        TlsOptions tls = TlsOptions.defaults().keyStore(file, Payload.PASSWORD);
        yield Http.createServer(
            OPTIONS.socket(SocketOptions.defaults().tls(tls)), LoopServer::hello);
      }
      case TRANSFER ->
          Http.createAsyncServer(OPTIONS, (request, response) -> transfer(request, response, file));
    };
  }

  private static void hello(IncomingMessage request, ServerResponse response) {
    response.setHeader("Content-Type", "text/plain").end(Payload.HELLO);
  }

  private static Promise<Void> transfer(
      IncomingMessage request, ServerResponse response, Path file) {
    return switch (request.path()) {
      case "/file" -> send(Fs.createReadStream(file), response);
      case "/memory" -> send(blocks(BLOCK::duplicate), response);
      case "/fresh" ->
          send(
              blocks(() -> ByteBuffer.allocate(Payload.BLOCK_BYTES).put(BLOCK.duplicate()).flip()),
              response);
      default -> {
        Receipt receipt = new Receipt();
        request.onData(receipt::add);
        yield request.readableEnded().thenRun(() -> response.end(receipt.toString()));
      }
    };
  }

  private static Promise<Void> send(ReadableStream<ByteBuffer> body, ServerResponse response) {
    return body.pipeTo(response.setHeader("Content-Length", Long.toString(Payload.BYTES)));
  }

  private static ReadableStream<ByteBuffer> blocks(Supplier<ByteBuffer> next) {
    return new ReadableStream<ByteBuffer>(HighWaterMark.bytes(Payload.BLOCK_BYTES)) {
      private int left = Payload.BLOCKS;

      @Override
      protected void doRead() {
        if (left-- > 0) {
          push(next.get());
        } else {
          pushEnd();
        }
      }
    };
  }
}
