package io.phaseloop.fs;

import static io.phaseloop.fs.Fixtures.await;
import static io.phaseloop.fs.Fixtures.failure;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.WorkerPool;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FileHandleTest {
  private final FaultyDisk disk = new FaultyDisk();
  private Path file;

  @BeforeEach
  void createFile(@TempDir Path directory) throws IOException {
    file = Files.writeString(directory.resolve("file"), "0123456789");
  }

  @Test
  void callsTakeEffectInOrderWithoutBeingAwaited() {
    List<Object> results =
        await(
            () ->
                Fs.withFile(
                    file,
                    handle -> {
                      List<Promise<?>> reads = new ArrayList<>();
                      reads.add(text(handle.read(2, 4)));
                      handle.write(3, UTF_8.encode("XY"));
                      reads.add(text(handle.read(2, 4)));
                      handle.truncate(6);
                      handle.write(UTF_8.encode("a"));
                      handle.write(UTF_8.encode("b"));
                      reads.add(text(handle.read(0, Integer.MAX_VALUE)));
                      reads.add(text(handle.read(50, 4)));
                      handle.truncate(8);
                      handle.sync();
                      handle.datasync();
                      reads.add(handle.size());
                      reads.add(handle.read(5, ByteBuffer.allocate(9)));
                      return Promise.<Object>all(reads);
                    },
                    READ,
                    WRITE));

    assertThat(results).containsExactly("2345", "2XY5", "ab2XY5", "", 8L, 3);
    assertThat(file).hasContent("ab2XY5\0\0");
  }

  @Test
  void appendingHandleWritesOnlyAtTheEnd() {
    await(
        () ->
            Fs.withFile(
                file,
                handle -> {
                  assertThatThrownBy(() -> handle.write(0, UTF_8.encode("x")))
                      .hasMessageContaining("APPEND");
                  handle.truncate(12);
                  return handle.write(UTF_8.encode("!"));
                },
                APPEND));

    assertThat(file).hasContent("0123456789\0\0!");
  }

  @Test
  void closedOrWronglyOpenedHandleFails() {
    assertThat(
            failure(() -> Fs.withFile(file, handle -> handle.write(0, UTF_8.encode("x")))).code())
        .isEqualTo("EBADF");
    assertThat(
            failure(
                () ->
                    Fs.open(file)
                        .thenCompose(
                            handle -> {
                              assertThat(handle.close()).isSameAs(handle.close());
                              return handle.read(0, 1);
                            })))
        .hasMessage("EBADF: bad file descriptor, read '" + file + "'");
  }

  @Test
  void handleIsClosedWhenItsUserFailsOrItsLoopEnds() {
    String outcome =
        await(
            () ->
                Fs.withFile(disk.view(file), handle -> Promise.<String>reject(new IOException("X")))
                    .catchError(error -> error.getMessage() + ", closed " + disk.closes));
    assertThat(outcome).isEqualTo("X, closed 1");

    FileHandle left = await(() -> Fs.open(disk.view(file)));
    assertThat(disk.closes).hasValue(2);
    assertThatThrownBy(left::size).hasMessageContaining("too late");
  }

  @Test
  void forgottenHandleIsClosedOnceCollected() {
    await(
        () ->
            Fs.open(disk.view(file))
                .thenRun(() -> {})
                .thenCompose(
                    done ->
                        Promise.whileTrue(
                            () -> disk.closes.get() == 0,
                            () -> Loop.current().immediate().thenRun(System::gc))));

    assertThat(disk.closes).hasValue(1);
  }

  @Test
  void writeUnderWayWhenTheLoopClosesIsFinishedBeforeTheFileCloses() throws Exception {
    Semaphore began = new Semaphore(0);
    Semaphore mayWrite = new Semaphore(0);
    WorkerPool pool = WorkerPool.builder().fileThreads(1).build();
    disk.beforeWrite =
        () -> {
          began.release();
          mayWrite.acquireUninterruptibly();
        };

    try (Loop loop = Loop.builder().pool(pool).start("closing")) {
      loop.execute(
          () ->
              Fs.open(disk.view(file), WRITE)
                  .thenAccept(handle -> handle.write(0, UTF_8.encode("new"))));
      began.acquire();
    }
    assertThat(disk.closes).hasValue(0);
    mayWrite.release();
    CompletableFuture.runAsync(() -> {}, pool.files()).join();

    assertThat(disk.closes).hasValue(1);
    assertThat(file).hasContent("new3456789");
  }

  @Test
  void fullLaneDoesNotKeepAFileOpen() {
    Semaphore held = new Semaphore(0);
    WorkerPool pool = WorkerPool.builder().fileThreads(1).queueLimit(1).build();

    int closes =
        Loop.builder()
            .pool(pool)
            .runAndGet(
                loop ->
                    Fs.open(disk.view(file))
                        .thenCompose(
                            handle -> {
                              Semaphore began = new Semaphore(0);
                              pool.files()
                                  .execute(
                                      () -> {
                                        began.release();
                                        held.acquireUninterruptibly();
                                      });
                              began.acquire();
                              pool.files().execute(() -> {});
                              return handle.close().then(closed -> disk.closes.get());
                            }));
    held.release();

    assertThat(closes).isEqualTo(1);
  }

  private static Promise<String> text(Promise<ByteBuffer> bytes) {
    return bytes.then(buffer -> UTF_8.decode(buffer).toString());
  }
}
