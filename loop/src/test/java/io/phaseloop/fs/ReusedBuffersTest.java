package io.phaseloop.fs;

import static io.phaseloop.fs.Fixtures.await;
import static io.phaseloop.fs.Fixtures.random;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Promise;
import io.phaseloop.Registration;
import io.phaseloop.TestLoop;
import io.phaseloop.crypto.Crypto;
import io.phaseloop.stream.AbstractWritableStream;
import io.phaseloop.stream.Callback;
import io.phaseloop.stream.HighWaterMark;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A file that is piped to a sink that borrows chunks fills the same buffers again and again. */
@SuppressWarnings("ByteBufferBackingArray") // Only the arrays' identity is used.
class ReusedBuffersTest {
  private static final byte[] CONTENT = random(10_000_001);

  private Path in;

  @BeforeEach
  void createFile(@TempDir Path directory) throws IOException {
    in = Files.write(directory.resolve("in"), CONTENT);
  }

  @Test
  void aFewBuffersCarryTheWholeFile() {
    Set<byte[]> arrays = Collections.newSetFromMap(new IdentityHashMap<>());
    ByteBuffer read = ByteBuffer.allocate(CONTENT.length);

    try (TestLoop test = TestLoop.create()) {
      Borrower sink = new Borrower(chunk -> arrays.add(chunk.array()), read);
      test.await(Fs.createReadStream(in).pipeTo(sink));
    }

    assertThat(read.array()).isEqualTo(CONTENT);
    assertThat(arrays).hasSizeLessThan(40);
  }

  @Test
  void aListenerThatJoinsForAWhileMayKeepWhatItSees() {
    List<ByteBuffer> kept = new ArrayList<>();
    ByteBuffer read = ByteBuffer.allocate(CONTENT.length);

    await(
        () -> {
          FileReadStream source = Fs.createReadStream(in);
          Registration[] listening = new Registration[1];
          return source.pipeTo(
              new Borrower(
                  chunk -> {
                    if (read.position() == 50 * 65_536) {
                      listening[0] = source.onData(kept::add);
                    } else if (read.position() == 70 * 65_536) {
                      listening[0].remove();
                    }
                  },
                  read));
        });

    assertThat(read.array()).isEqualTo(CONTENT);
    ByteBuffer seen = ByteBuffer.allocate(20 * 65_536);
    kept.forEach(seen::put);
    assertThat(seen.flip().mismatch(ByteBuffer.wrap(CONTENT, 51 * 65_536, 20 * 65_536)))
        .isEqualTo(-1);
  }

  @Test
  void aStreamWhoseBorrowerStopsLetsGoOfItsBuffers() {
    List<WeakReference<byte[]>> arrays = new ArrayList<>();
    ByteBuffer read = ByteBuffer.allocate(CONTENT.length);

    try (TestLoop test = TestLoop.create()) {
      FileReadStream source = Fs.createReadStream(in);
      Promise<Void> piped =
          source.pipeTo(
              new Borrower(
                  chunk -> {
                    arrays.add(new WeakReference<>(chunk.array()));
                    if (arrays.size() == 70) {
                      source.pause();
                    }
                  },
                  read));
      test.advance(Duration.ofSeconds(1));
      System.gc();
      assertThat(arrays.stream().map(WeakReference::get).distinct()).hasSizeLessThan(3);
      source.resume();
      test.await(piped);
    }

    assertThat(read.array()).isEqualTo(CONTENT);
  }

  @Test
  void aSlowDiskWritesWhatWasLentNotWhatWasReadLater() {
    FaultyDisk disk = new FaultyDisk();
    disk.bytesPerCall = 512;
    Path out = in.resolveSibling("out");

    await(() -> Fs.createReadStream(in).pipeTo(Fs.createWriteStream(disk.view(out))));

    assertThat(out).hasBinaryContent(CONTENT);
  }

  @Test
  void aSlowDigestIsOfWhatWasLentNotOfWhatWasReadLater() throws Exception {
    byte[] digest = await(() -> Crypto.hash("sha3-256", Fs.createReadStream(in)));

    assertThat(digest).isEqualTo(MessageDigest.getInstance("SHA3-256").digest(CONTENT));
  }

  @Test
  void chunksThatPassThroughAHashStageMayBeKept() {
    List<ByteBuffer> kept =
        await(() -> Fs.createReadStream(in).pipeThrough(Crypto.createHash("md5")).toList());

    ByteBuffer read = ByteBuffer.allocate(CONTENT.length);
    kept.forEach(read::put);
    assertThat(read.array()).isEqualTo(CONTENT);
  }

  private static final class Borrower extends AbstractWritableStream<ByteBuffer> {
    private final Consumer<ByteBuffer> beforeCopy;
    private final ByteBuffer copy;

    Borrower(Consumer<ByteBuffer> beforeCopy, ByteBuffer copy) {
      super(HighWaterMark.bytes());
      this.beforeCopy = beforeCopy;
      this.copy = copy;
    }

    @Override
    protected boolean borrowsChunks() {
      return true;
    }

    @Override
    protected void doWrite(ByteBuffer chunk, Callback done) {
      beforeCopy.accept(chunk);
      copy.put(chunk);
      done.done();
    }
  }
}
