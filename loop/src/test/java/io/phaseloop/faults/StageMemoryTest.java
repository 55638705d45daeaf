package io.phaseloop.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.crypto.Crypto;
import io.phaseloop.crypto.HashStream;
import io.phaseloop.stream.ByteStreams;
import io.phaseloop.stream.DuplexStream;
import io.phaseloop.stream.HighWaterMark;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.stream.TransformStream;
import io.phaseloop.stream.WritableStream;
import io.phaseloop.zlib.Zlib;
import io.phaseloop.zlib.ZlibOptions;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the library's own stages hold of their input. */
class StageMemoryTest {
  private static final int CHUNK = 65_536;

  /** Noise keeps its size, so what went in and has not come out is what the stage holds. */
  @ParameterizedTest
  @ValueSource(strings = {"gzip", "gunzip", "hash"})
  void aStageWhoseConsumerStopsHoldsLittle(String kind) {
    byte[] noise = new byte[8 << 20];
    new Random(1).nextBytes(noise);
    ByteBuffer input =
        kind.equals("gunzip")
            ? Loop.runAndGet(
                loop -> Zlib.gzip(ByteBuffer.wrap(noise), ZlibOptions.defaults().level(0)))
            : ByteBuffer.wrap(noise);
    AtomicLong out = new AtomicLong();

    Loop.run(
        loop -> {
          ReadableStream<ByteBuffer> stage =
              ReadableStream.generate(() -> Promise.resolve(next(input)))
                  .pipeThrough(
                      switch (kind) {
                        case "gzip" -> Zlib.createGzip();
                        case "gunzip" -> Zlib.createGunzip();
                        default -> Crypto.createHash("sha256");
                      });
          stage.pipeTo(
              WritableStream.ofAsync(
                  HighWaterMark.bytes(),
                  chunk ->
                      out.addAndGet(chunk.remaining()) < 2 << 20
                          ? Promise.resolve()
                          : Promise.withResolvers().promise()));
        });

    // One of these chunks is the source's.
    assertThat(input.position() - out.get()).isBetween(1L, 6L * CHUNK);
  }

  private static ByteBuffer next(ByteBuffer input) {
    ByteBuffer chunk = input.slice(input.position(), CHUNK);
    input.position(input.position() + CHUNK);
    return chunk;
  }

  @Test
  void aBufferMayBeFilledAgainOnceItsWriteHasCalledBack() throws Exception {
    byte[] text = "each byte of this goes through the same buffer".getBytes(UTF_8);
    ByteBuffer packed = Loop.runAndGet(loop -> Zlib.gzip(ByteBuffer.wrap(text)));
    List<byte[]> digests = new ArrayList<>();

    List<ByteBuffer> outputs =
        Loop.runAndGet(
            loop -> {
              HashStream hash = Crypto.createHash("sha256");
              hash.digest().thenAccept(digests::add);
              return Promise.all(
                  List.of(
                      refill(hash, ByteBuffer.wrap(text)),
                      refill(Zlib.createGunzip(), packed),
                      refill(TransformStream.passThrough(), ByteBuffer.wrap(text))));
            });

    assertThat(outputs).containsOnly(ByteBuffer.wrap(text));
    assertThat(digests).containsExactly(MessageDigest.getInstance("SHA-256").digest(text));
  }

  /** Reads the output only after the last write. */
  private static Promise<ByteBuffer> refill(
      DuplexStream<ByteBuffer, ByteBuffer> stage, ByteBuffer input) {
    writeNext(stage, input, new byte[1]);
    return stage.writableFinished().thenCompose(done -> ByteStreams.readAll(stage, 1000));
  }

  private static void writeNext(WritableStream<ByteBuffer> sink, ByteBuffer input, byte[] scratch) {
    if (input.hasRemaining()) {
      input.get(scratch);
      sink.write(ByteBuffer.wrap(scratch), error -> writeNext(sink, input, scratch));
    } else {
      sink.end();
    }
  }
}
