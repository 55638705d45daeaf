package io.phaseloop.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Transport;
import io.phaseloop.testing.EachTransport;
import io.phaseloop.testing.Loops;
import io.phaseloop.testing.ScribblingSource;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Bodies that are lent or read in large pieces keep their bytes and their bounds. */
class BodyLendingTest extends HttpFixture {
  private static final byte[] SENT = random(FLOOD);

  @EachTransport
  void responseKeepsWhatTheKernelHasNoRoomForOfALentChunk(Transport transport) throws Exception {
    CompletableFuture<ServerResponse> latest = new CompletableFuture<>();
    serveAsync(
        transport,
        (request, response) -> {
          latest.complete(response);
          return new ScribblingSource(SENT).pipeTo(response);
        });

    try (InputStream body = JDK.send(to("/").build(), BodyHandlers.ofInputStream()).body()) {
      await(() -> latest.join().writableLength() > 0);
      assertSameBytes(body.readAllBytes(), SENT);
    }
  }

  @EachTransport
  void fastUploadComesInSmallChunksAndStopsWithinItsBuffersAtEachPause(Transport transport)
      throws IOException {
    List<ByteBuffer> kept = new ArrayList<>();
    long[] delivered = {0};
    CompletableFuture<IncomingMessage> begun = new CompletableFuture<>();
    serve(
        transport,
        (request, response) -> {
          begun.complete(request);
          request.onData(
              chunk -> {
                kept.add(chunk);
                delivered[0] += chunk.remaining();
                if (kept.size() % 23 == 0) {
                  request.pause();
                }
              });
        });
    CompletableFuture<Void> sent = upload(connect());
    IncomingMessage request = begun.join();

    while (!Loops.ask(loop, request::isReadableEnded)) {
      await(() -> !request.isFlowing() || request.isReadableEnded());
      for (int i = 0; i < 10; i++) {
        Loops.turn(loop);
      }
      // The head is among the bytes that were read.
      assertThat(Loops.<Long>ask(loop, () -> request.socket().bytesRead() - delivered[0]))
          .isLessThan(257 * KIB);
      loop.execute(request::resume);
    }

    sent.join();
    assertThat(kept).allMatch(chunk -> chunk.remaining() <= 64 * KIB);
    ByteBuffer all = ByteBuffer.allocate(FLOOD);
    kept.forEach(all::put);
    assertSameBytes(all.array(), SENT);
  }

  private static CompletableFuture<Void> upload(RawClient client) {
    return CompletableFuture.runAsync(
        () -> {
          try {
            client.send(RawClient.post("/", FLOOD)).send(SENT);
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        },
        task -> new Thread(task).start());
  }
}
