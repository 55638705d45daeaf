package io.phaseloop.tck.streams;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.net.Net;
import io.phaseloop.net.Socket;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.stream.TransformStream;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * A server that sends each byte only when its client has read the one before. TCP would join bytes
 * that travel together; this way, every chunk of the client's socket is one element.
 */
final class PacedPeer {
  private static final Duration PACE = Duration.ofMillis(1);

  private final List<Socket> clients = new ArrayList<>();
  private final InetSocketAddress address;

  /** The function gives the elements to send on an accepted connection. */
  PacedPeer(Rig rig, Function<Socket, ReadableStream<ByteBuffer>> elements) {
    address = rig.serve(socket -> elements.apply(socket).pipeThrough(pacer(socket)).pipeTo(socket));
  }

  /** Call it on the loop. */
  Socket connect() {
    Socket client = Net.connect(address);
    clients.add(client);
    return client;
  }

  private TransformStream<ByteBuffer, ByteBuffer> pacer(Socket accepted) {
    long[] sent = {0};
    return TransformStream.ofAsync(
        element -> {
          long before = sent[0]++;
          return Promise.whileTrue(
                  () -> !accepted.isDestroyed() && bytesReadFrom(accepted) < before,
                  () -> Loop.current().delay(PACE))
              .then(caughtUp -> element);
        });
  }

  private long bytesReadFrom(Socket accepted) {
    return clients.stream()
        .filter(client -> accepted.remoteAddress().equals(client.localAddress()))
        .mapToLong(Socket::bytesRead)
        .sum();
  }
}
