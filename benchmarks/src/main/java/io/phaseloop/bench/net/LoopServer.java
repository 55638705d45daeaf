package io.phaseloop.bench.net;

import io.netty.handler.ssl.OpenSsl;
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
import io.phaseloop.stream.AbstractWritableStream;
import io.phaseloop.stream.Callback;
import io.phaseloop.stream.HighWaterMark;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.stream.WritableStream;
import io.phaseloop.zlib.Zlib;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;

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
    if (arguments[1].equals("boringssl")) {
      OpenSsl.ensureAvailability(); // Or the row would measure the JDK's engine.
    }
    Service service = Service.valueOf(arguments[0]);
    io.phaseloop.bench.http.Server.serveUntilReleased(
        options
            .start("server")
            .call(() -> create(service, arguments).listen(0, "127.0.0.1"))
            .join()
            .getPort());
  }

  private static Server create(Service service, String[] arguments) {
    Path file = Path.of(arguments[2]);
    Http.AsyncHandler transfer = (request, response) -> transfer(request, response, file);
    return switch (service) {
      case ECHO -> Net.createServer(socket -> socket.pipeTo(socket));
      case HELLO -> Http.createServer(OPTIONS, LoopServer::hello);
      case HELLO_TLS -> Http.createServer(secure(file), LoopServer::hello);
      case TRANSFER -> Http.createAsyncServer(OPTIONS, transfer);
      case TRANSFER_TLS -> Http.createAsyncServer(secure(Path.of(arguments[3])), transfer);
    };
  }

  private static HttpOptions secure(Path keyStore) {
    TlsOptions tls = TlsOptions.defaults().keyStore(keyStore, Payload.PASSWORD);
    return OPTIONS.socket(SocketOptions.defaults().tls(tls));
  }

  private static void hello(IncomingMessage request, ServerResponse response) {
    response.setHeader("Content-Type", "text/plain").end(Payload.HELLO);
  }

  private static Promise<Void> transfer(
      IncomingMessage request, ServerResponse response, Path file) {
    return switch (request.path()) {
      case "/file" -> send(Fs.createReadStream(file), response);
      case "/memory" -> send(blocks(), response);
      case "/gzip" -> Fs.createReadStream(file).pipeThrough(Zlib.createGzip()).pipeTo(response);
      case "/fresh" -> writeCopies(response);
      case "/piped" -> pipeToReceipt(request, response);
      default -> {
        Receipt receipt = new Receipt();
        request.onData(receipt::add);
        yield request.readableEnded().thenRun(() -> response.end(receipt.toString()));
      }
    };
  }

  /** A sink that keeps no chunk says so, as files and hashes do, and is then lent each one. */
  private static Promise<Void> pipeToReceipt(IncomingMessage request, ServerResponse response) {
    Receipt receipt = new Receipt();
    WritableStream<ByteBuffer> sink =
        new AbstractWritableStream<>(HighWaterMark.bytes()) {
          @Override
          protected boolean borrowsChunks() {
            return true;
          }

          @Override
          protected void doWrite(ByteBuffer chunk, Callback done) {
            receipt.add(chunk);
            done.done();
          }
        };
    return request.pipeTo(sink).thenRun(() -> response.end(receipt.toString()));
  }

  private static Promise<Void> send(ReadableStream<ByteBuffer> body, ServerResponse response) {
    return body.pipeTo(response.setHeader("Content-Length", Long.toString(Payload.BYTES)));
  }

  /** Writes until it is refused and goes on at the drain, as the peers' programs do. */
  private static Promise<Void> writeCopies(ServerResponse response) {
    response.setHeader("Content-Length", Long.toString(Payload.BYTES));
    int[] left = {Payload.BLOCKS};
    Runnable fill =
        () -> {
          while (left[0]-- > 0) {
            ByteBuffer copy = ByteBuffer.allocate(Payload.BLOCK_BYTES).put(BLOCK.duplicate());
            if (!response.write(copy.flip())) {
              return;
            }
          }
          response.end();
        };
    response.onDrain(fill);
    fill.run();
    return response.finished();
  }

  private static ReadableStream<ByteBuffer> blocks() {
    return new ReadableStream<ByteBuffer>(HighWaterMark.bytes(Payload.BLOCK_BYTES)) {
      private int left = Payload.BLOCKS;

      @Override
      protected void doRead() {
        if (left-- > 0) {
          push(BLOCK.duplicate());
        } else {
          pushEnd();
        }
      }
    };
  }
}
