package io.phaseloop.net;

import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Promise;
import io.phaseloop.Transport;
import io.phaseloop.testing.ScribblingSource;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A pipe into or out of a socket reuses its memory, and nobody can tell. */
class SocketLendingTest extends TlsFixture {
  private static final byte[] SENT = random(FLOOD);

  @OnEachTransport
  void keepsWhatTheKernelHasNoRoomForOfALentChunk(Transport transport) {
    CompletableFuture<Void> stalled = new CompletableFuture<>();
    runClient(
        transport,
        SocketOptions.defaults(),
        socket -> lendUntilStalled(socket, stalled),
        client -> {
          stalled.join();
          assertSameBytes(client.getInputStream().readAllBytes(), SENT);
        });
  }

  @OnEachTransportAndVersion
  void keepsItUnderTlsToo(Transport transport, String version) {
    CompletableFuture<Void> stalled = new CompletableFuture<>();
    runClient(
        transport,
        SERVING,
        socket -> lendUntilStalled(socket, stalled),
        plain -> {
          var client = secure(plain, version);
          client.startHandshake();
          stalled.join();
          assertSameBytes(client.getInputStream().readAllBytes(), SENT);
        });
  }

  @OnEachTransport
  void echoToAPeerThatDoesNotReadHoldsAtMostFourChunks(Transport transport) {
    runPair(
        transport,
        pair -> {
          Socket socket = pair.ours();
          socket.pipeTo(socket);
          Promise<Void> sent = offLoop(() -> pair.theirs().getOutputStream().write(SENT));
          return until(() -> socket.writableLength() > 0)
              .thenCompose(none -> turns(200))
              .thenCompose(
                  none -> {
                    assertThat(socket.bytesRead() - socket.bytesWritten())
                        .isLessThanOrEqualTo(256 * KIB);
                    return offLoop(
                        () ->
                            assertSameBytes(
                                pair.theirs().getInputStream().readNBytes(FLOOD), SENT));
                  })
              .thenCompose(none -> sent);
        });
  }

  @OnEachTransport
  void listenerThatJoinsAPipeGetsSmallChunksThatItMayKeep(Transport transport) {
    List<ByteBuffer> kept = new ArrayList<>();
    runPair(
        transport,
        pair -> {
          Socket socket = pair.ours();
          socket.pipeTo(socket);
          return Promise.all(
              List.of(
                  offLoop(() -> pair.theirs().getOutputStream().write(SENT)),
                  // While this does not read, the pipe stalls, so the listener joins in mid-flow.
                  until(() -> socket.bytesRead() > 128 * KIB)
                      .thenRun(() -> socket.onData(kept::add))
                      .thenCompose(
                          none ->
                              offLoop(() -> pair.theirs().getInputStream().skipNBytes(FLOOD)))));
        });

    byte[] tail = join(kept);
    assertThat(kept).isNotEmpty().allMatch(chunk -> chunk.remaining() <= 64 * KIB);
    assertThat(
            ByteBuffer.wrap(tail).mismatch(ByteBuffer.wrap(SENT, FLOOD - tail.length, tail.length)))
        .isEqualTo(-1);
  }

  private static void lendUntilStalled(Socket socket, CompletableFuture<Void> stalled) {
    socket.resume();
    new ScribblingSource(SENT).pipeTo(socket);
    until(() -> socket.writableLength() > 0).thenRun(() -> stalled.complete(null));
  }
}
