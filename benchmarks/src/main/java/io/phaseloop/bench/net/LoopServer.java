package io.phaseloop.bench.net;

import io.phaseloop.Loop;
import io.phaseloop.LoopBuilder;
import io.phaseloop.Transport;
import io.phaseloop.bench.http.Server;
import io.phaseloop.net.Net;
import java.io.IOException;

/** Each {@link Service} on phaseloop, written as a user would. */
final class LoopServer {
  private LoopServer() {}

  public static void main(String[] arguments) throws IOException {
    LoopBuilder options = Loop.builder();
    if (arguments[1].equals("io_uring")) {
      options = options.transport(Transport.IO_URING);
    }
    Loop loop = options.start("server");
    Server.serveUntilReleased(
        loop.call(() -> Net.createServer(socket -> socket.pipeTo(socket)).listen(0, "127.0.0.1"))
            .join()
            .getPort());
  }
}
