package io.phaseloop.fs;

import static io.phaseloop.fs.Fixtures.await;
import static io.phaseloop.fs.Fixtures.code;
import static io.phaseloop.fs.Fixtures.failure;
import static io.phaseloop.fs.Fixtures.random;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.phaseloop.AbortController;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.SystemException;
import io.phaseloop.stream.ReadableStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;

class DiskFaultsTest {
  private final FaultyDisk disk = new FaultyDisk();
  @TempDir Path directory;
  private Path in;
  private Path out;

  @BeforeEach
  void createFile() throws IOException {
    in = Files.write(directory.resolve("in"), random(10 << 20));
    out = directory.resolve("out");
  }

  @Test
  void shortWritesAndReadsLoseNothing() throws IOException {
    disk.bytesPerCall = 1000;
    ByteBuffer content = await(() -> Fs.readFile(disk.view(in)));
    List<Long> sizesAtFinish = new ArrayList<>();

    Loop.run(
        loop -> {
          FileWriteStream sink = Fs.createWriteStream(disk.view(out));
          sink.onFinish(() -> sizesAtFinish.add(out.toFile().length()));
          sink.end(content);
        });
    assertThat(Files.mismatch(in, out)).isEqualTo(-1);

    Loop.run(
        loop -> {
          FileWriteStream sink = Fs.createWriteStream(disk.view(out));
          sink.onFinish(() -> sizesAtFinish.add(out.toFile().length()));
          Fs.createReadStream(disk.view(in)).pipeTo(sink);
        });
    assertThat(Files.mismatch(in, out)).isEqualTo(-1);
    assertThat(sizesAtFinish).containsExactly(10L << 20, 10L << 20);
  }

  @Test
  void readsThatOverlapGiveAllThatPrecedesABadBlockAndNoMore() throws IOException {
    ByteBuffer content = ByteBuffer.wrap(Files.readAllBytes(in));
    for (int block = 100; block < 124; block++) {
      disk.failingPosition = block * 65_536L;
      ByteBuffer read = ByteBuffer.allocate(content.capacity());

      SystemException error =
          failure(
              () -> {
                FileReadStream source = Fs.createReadStream(disk.view(in));
                source.onData(read::put);
                return source.finished();
              });

      assertThat(error.code()).isEqualTo("EIO");
      assertThat(read.flip().mismatch(content.slice(0, block * 65_536))).isEqualTo(-1);
    }
  }

  @ParameterizedTest
  @DisabledOnOs(OS.WINDOWS)
  @CsvSource({
    "true, rw-rw----, rw-------",
    "true, rwxrwxr-x, rwxr-xr-x",
    "true, rw----r--, rw-------",
    "false, rw-rw----, rw-rw----"
  })
  void aReplacementThatCannotKeepTheGroupLetsNobodyNewIn(
      boolean foreignGroup, String before, String after) throws IOException {
    if (foreignGroup) {
      assumeTrue(Files.getAttribute(in, "unix:uid").equals(0), "Only root may choose any group");
      Files.setAttribute(in, "unix:gid", 54_321);
    }
    Files.setPosixFilePermissions(in, PosixFilePermissions.fromString(before));
    List<String> drafts = new ArrayList<>();
    disk.onRefusedChown =
        draft -> drafts.add(PosixFilePermissions.toString(Files.getPosixFilePermissions(draft)));

    await(() -> Fs.replaceFile(disk.view(in), "new"));

    assertThat(in).hasContent("new");
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(in))).isEqualTo(after);
    assertThat(drafts).containsOnly("rw-------");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 100_000, (10 << 20) - 1})
  void fullDiskIsAnError(int freeBytes) {
    ByteBuffer content = ByteBuffer.allocate(10 << 20);
    String message = "ENOSPC: no space left on device, write '" + out + "'";

    disk.freeBytes.set(freeBytes);
    assertThat(failure(() -> Fs.writeFile(disk.view(out), content))).hasMessage(message);
    disk.freeBytes.set(freeBytes);
    assertThat(failure(() -> Fs.createReadStream(in).pipeTo(Fs.createWriteStream(disk.view(out)))))
        .hasMessage(message);
    assertThat(disk.closes).hasValue(2);
  }

  @Test
  void failedReplaceLeavesTheOldContentAndNoDraft() {
    disk.freeBytes.set(2);

    assertThat(failure(() -> Fs.replaceFile(disk.view(in), "new")).code()).isEqualTo("ENOSPC");

    assertThat(in).hasSize(10 << 20);
    assertThat(await(() -> Fs.list(directory))).containsExactly(in);
  }

  @Test
  void failedCloseIsAnError() {
    disk.closeFails = true;
    Path file = disk.view(out);

    assertThat(
            List.of(
                failure(() -> Fs.writeFile(file, "x")),
                failure(() -> Fs.replaceFile(file, "x")),
                failure(() -> Fs.open(file, WRITE).thenCompose(FileHandle::close)),
                failure(() -> Fs.createReadStream(in).pipeTo(Fs.createWriteStream(file)))))
        .extracting(Throwable::getMessage)
        .containsOnly("EIO: i/o error, close '" + out + "'");
  }

  @Test
  void syncOptionReachesTheDisk() {
    WriteOptions synced = WriteOptions.defaults().sync(true);

    await(() -> Fs.writeFile(disk.view(out), "x"));
    assertThat(disk.syncs).hasValue(0);
    await(() -> Fs.writeFile(disk.view(out), "x", synced));
    await(() -> Fs.createReadStream(in).pipeTo(Fs.createWriteStream(disk.view(out), synced)));
    assertThat(disk.syncs).hasValue(2);
  }

  @Test
  void failedReadFollowsTheChunksBeforeIt() {
    disk.failingRead = 6;
    List<String> events = new ArrayList<>();

    Loop.run(
        loop -> {
          FileReadStream source = Fs.createReadStream(disk.view(in));
          source.onData(chunk -> events.add("data"));
          source.onEnd(() -> events.add("end"));
          source.onError(error -> events.add(code(error)));
        });

    assertThat(events).containsExactly("data", "data", "data", "data", "data", "EIO");
    assertThat(disk.reads).hasValue(6);
  }

  @Test
  void pausedStreamStopsReading() {
    int[] chunks = {0};

    Loop.run(
        loop -> {
          FileReadStream source = Fs.createReadStream(disk.view(in));
          source.onData(
              chunk -> {
                if (++chunks[0] == 40) {
                  source.pause();
                }
              });
        });

    assertThat(disk.bytesRead.get() / 65_536).isBetween(40L, 40L + 1 + 16);
    assertThat(disk.closes).hasValue(1);
  }

  @Test
  void stuckDiskStopsThePipe() {
    Semaphore mayWrite = new Semaphore(0);
    disk.beforeWrite = mayWrite::acquireUninterruptibly;
    List<Integer> seen = new ArrayList<>();

    Loop.run(
        loop -> {
          FileWriteStream sink = Fs.createWriteStream(disk.view(out));
          int[] taken = {0};
          ReadableStream<ByteBuffer> source =
              ReadableStream.generate(
                  () -> Promise.resolve(++taken[0] > 100 ? null : ByteBuffer.allocate(65_536)));
          source.pipeTo(sink);
          Promise.whileTrue(() -> !mayWrite.hasQueuedThreads(), loop::immediate)
              .thenCompose(stuck -> loop.immediate())
              .thenRun(
                  () -> {
                    seen.add(taken[0]);
                    mayWrite.release(1000);
                  });
        });

    assertThat(seen.get(0)).isBetween(3, 16 + 3);
    assertThat(out).hasSize(100 * 65_536);
  }

  @Test
  void callbackWaitsForTheDiskEvenWhileAPipeFeedsTheStream() {
    List<Long> sizes = new ArrayList<>();

    Loop.run(
        loop -> {
          FileWriteStream sink = Fs.createWriteStream(out);
          sink.write(ByteBuffer.allocate(5), error -> sizes.add(sink.bytesWritten()));
          ReadableStream.from(List.of(ByteBuffer.allocate(2))).pipeTo(sink);
        });

    assertThat(sizes).containsExactly(7L);
  }

  @Test
  void cancelledPipelinesAndPublishersCloseTheirFilesOnce() {
    AtomicInteger closeEvents = new AtomicInteger();
    List<Long> descriptors = new ArrayList<>();
    int[] round = {0};

    await(
        () ->
            Promise.whileTrue(
                    () -> round[0] < 1000,
                    () -> {
                      if (round[0] == 10) { // By now every class is loaded.
                        descriptors.add(openDescriptors());
                      }
                      FileReadStream source = Fs.createReadStream(disk.view(in));
                      source.onClose(closeEvents::incrementAndGet);
                      Promise<Void> closed = source.finished().catchError(error -> null);
                      return cancel(source, round[0]++ % 5).thenCompose(cancelled -> closed);
                    })
                .thenRun(
                    () -> {
                      descriptors.add(openDescriptors());
                      assertThat(disk.closes).hasValue(disk.opens.get());
                    }));

    assertThat(closeEvents).hasValue(1000);
    assertThat(disk.opens).hasValueGreaterThanOrEqualTo(1000);
    assertThat(descriptors.get(1)).isLessThanOrEqualTo(descriptors.get(0));
  }

  private Promise<Void> cancel(FileReadStream source, int way) {
    if (way < 2) {
      source.toPublisher().subscribe(new Cancelling(way == 0));
      return Promise.resolve();
    }
    AbortController abort = new AbortController();
    FileWriteStream sink = Fs.createWriteStream(disk.view(out));
    if (way == 4) {
      sink.destroy();
    }
    Promise<Void> piped = Promise.attempt(() -> source.pipeTo(sink, abort.signal()));
    if (way == 2) {
      abort.abort();
    } else if (way == 3) {
      source.onData(chunk -> abort.abort());
    }
    return piped
        .whenSettled(
            done -> {
              throw new AssertionError("The pipe ran to its end");
            },
            error -> {})
        .thenCompose(failed -> sink.finished().catchError(error -> null));
  }

  /** Zero where the system does not list them; the disk's own counts hold everywhere. */
  private static long openDescriptors() {
    String[] open = Path.of("/proc/self/fd").toFile().list();
    return open == null ? 0 : open.length;
  }

  private static final class Cancelling implements Subscriber<ByteBuffer> {
    private final boolean atOnce;
    private Subscription subscription;

    Cancelling(boolean atOnce) {
      this.atOnce = atOnce;
    }

    @Override
    public void onSubscribe(Subscription given) {
      subscription = given;
      subscription.request(1);
      if (atOnce) {
        subscription.cancel();
      }
    }

    @Override
    public void onNext(ByteBuffer chunk) {
      subscription.cancel();
    }

    @Override
    public void onError(Throwable error) {}

    @Override
    public void onComplete() {}
  }
}
