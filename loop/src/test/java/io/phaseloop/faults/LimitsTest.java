package io.phaseloop.faults;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.ThrowingSupplier;
import io.phaseloop.crypto.Crypto;
import io.phaseloop.fs.Fs;
import io.phaseloop.process.Command;
import io.phaseloop.stream.AbstractWritableStream;
import io.phaseloop.stream.ByteStreams;
import io.phaseloop.stream.Callback;
import io.phaseloop.stream.HighWaterMark;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.stream.StreamException;
import io.phaseloop.stream.TextStreams;
import io.phaseloop.stream.WritableStream;
import io.phaseloop.testing.ChildJvm;
import io.phaseloop.testing.Leaks;
import io.phaseloop.zlib.Compressor;
import io.phaseloop.zlib.Zlib;
import io.phaseloop.zlib.ZlibOptions;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.reactivestreams.Subscription;

/** Input past each stated limit, in a heap far smaller than that input. */
@Timeout(150) // Leaks.check runs each of these long scenarios at least five times.
class LimitsTest {
  @Test
  void eachLimitRefusesByNameHavingTakenLittleMore() throws Exception {
    ChildJvm child = ChildJvm.run(SmallHeap.class, "-Xmx48m");

    assertThat(child.output()).isEmpty();
    assertThat(child.status()).isZero();
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void fileWithNoEndIsRefusedBeforeTheHeapIsFull() throws Exception {
    ChildJvm child = ChildJvm.run(NoEnd.class, "-Xmx48m", "-XX:+ExitOnOutOfMemoryError");

    assertThat(child.output()).isEqualTo("ERR_FS_FILE_TOO_LARGE");
    assertThat(child.status()).isZero();
  }

  static final class NoEnd {
    private NoEnd() {}

    public static void main(String[] args) throws Exception {
      // A quarter of the heap is the program's own.
      List<byte[]> inUse = Stream.generate(() -> new byte[64 * 1024]).limit(192).toList();
      try (Loop loop = Loop.start("reader")) {
        System.out.print(Outcomes.of(loop, () -> Fs.readFile(Path.of("/dev/zero"))));
      } finally {
        Reference.reachabilityFence(inUse);
      }
    }
  }

  static final class SmallHeap {
    private static final int MIB = 1 << 20;

    private final Loop loop;
    private final AtomicLong taken = new AtomicLong();

    private SmallHeap(Loop loop) {
      this.loop = loop;
    }

    public static void main(String[] args) throws Exception {
      Path file = Files.createTempFile("limits", null);
      try {
        Leaks.check(
            loop -> {
              SmallHeap limits = new SmallHeap(loop);
              limits.streams();
              limits.files(file);
              limits.zlib();
              limits.crypto();
              if (!OS.WINDOWS.isCurrentOs()) {
                limits.children();
              }
            });
      } finally {
        Files.delete(file);
      }
    }

    private void streams() throws Exception {
      refuses(
          "ERR_STREAM_LINE_TOO_LONG",
          MIB,
          () -> endless(4096).pipeThrough(TextStreams.lines()).toList());
      refuses(
          "ERR_STREAM_LINE_TOO_LONG",
          MIB,
          () -> endless(4096).pipeThrough(TextStreams.lineBatches()).toList());
      refuses("ERR_BUFFER_TOO_LARGE", 4 * MIB, () -> ByteStreams.readAll(endless(4096), 4 * MIB));
      refuses(
          "ERR_STREAM_DEMAND_EXCEEDED",
          0,
          () ->
              stuck()
                  .pipeFrom(
                      subscriber -> {
                        subscriber.onSubscribe(new Deaf());
                        for (int i = 0; i < 1000; i++) {
                          subscriber.onNext(ByteBuffer.allocate(100_000));
                        }
                      }));
      holdsBack(0, () -> endless(0));
      holdsBack(0, () -> endless(4096).pipeThrough(TextStreams.decode()));
    }

    private void files(Path file) throws Exception {
      // A sparse file, which takes no room. Windows would fill it.
      for (long size :
          OS.WINDOWS.isCurrentOs() ? List.of(25L * MIB) : List.of(25L * MIB, 1L << 31)) {
        loop.call(() -> Fs.truncate(file, size)).join();
        refuses("ERR_FS_FILE_TOO_LARGE", 0, () -> Fs.readFile(file));
        refuses("ERR_FS_FILE_TOO_LARGE", 0, () -> Fs.readText(file));
      }
      // These bytes fit, but not beside their text, in which each takes two.
      loop.call(() -> Fs.truncate(file, 17L * MIB)).join();
      loop.call(() -> Fs.appendFile(file, "\u20ac")).join();
      refuses("ERR_FS_FILE_TOO_LARGE", 0, () -> Fs.readText(file));
      holdsBack(0, () -> Fs.createReadStream(file));
    }

    private void zlib() throws Exception {
      ByteBuffer member = loop.call(() -> Zlib.gzip(ByteBuffer.allocate(MIB))).join();
      ByteBuffer members = ByteBuffer.allocate(100 * member.remaining());
      while (members.hasRemaining()) {
        members.put(member.duplicate());
      }
      refuses("ERR_BUFFER_TOO_LARGE", 0, () -> Zlib.gunzip(members.flip()));
      refuses(
          "ERR_BUFFER_TOO_LARGE", 0, () -> bomb(Zlib.createDeflate()).thenCompose(Zlib::inflate));
      refuses(
          "ERR_BUFFER_TOO_LARGE",
          0,
          () -> bomb(Zlib.createDeflateRaw()).thenCompose(Zlib::inflateRaw));
      holdsBack(
          0,
          () ->
              ReadableStream.from(Collections.nCopies(Integer.MAX_VALUE, member))
                  .pipeThrough(Zlib.createGunzip()));
      holdsBack(
          4 * MIB,
          () -> endless(4096).pipeThrough(Zlib.createGzip(ZlibOptions.defaults().level(0))));
    }

    private void crypto() throws Exception {
      holdsBack(2 * MIB, () -> endless(4096).pipeThrough(Crypto.createHash("sha256")));
      // These have no limit but the heap's.
      assertThat(Outcomes.of(loop, () -> Crypto.randomBytes(1 << 30))).contains("OutOfMemoryError");
      assertThat(
              Outcomes.of(
                  loop, () -> Crypto.pbkdf2(new byte[1], new byte[1], 1, 1 << 30, "sha256")))
          .contains("OutOfMemoryError");
    }

    private void children() throws Exception {
      for (String script : List.of("exec yes", "exec yes >&2")) {
        refuses(
            "ERR_CHILD_PROCESS_STDIO_MAXBUFFER",
            0,
            () -> Command.shell(script).grace(ofMillis(20)).run());
      }
    }

    private void refuses(String code, long limit, ThrowingSupplier<Promise<?>> operation)
        throws Exception {
      taken.set(0);
      assertThat(Outcomes.of(loop, operation)).isEqualTo(code);
      assertThat(taken.get()).as("bytes taken before %s", code).isLessThan(limit + MIB / 4);
    }

    /** A sink that takes nothing stops an endless source: the loop runs out of work. */
    private void holdsBack(long limit, Supplier<ReadableStream<?>> source) {
      taken.set(0);
      AtomicBoolean stopped = new AtomicBoolean();
      Leaks.builder()
          .run(
              own -> {
                WritableStream<Object> sink = stuck();
                source.get().pipeTo(sink).catchError(StreamException.class, closedEarly -> null);
                own.onBeforeExit(
                    () -> {
                      stopped.compareAndSet(false, sink.isWritable());
                      sink.destroy();
                    });
              });
      assertThat(stopped).isTrue();
      assertThat(taken.get())
          .as("bytes taken for a sink that is stuck")
          .isLessThan(limit + MIB / 4);
    }

    private ReadableStream<ByteBuffer> endless(int chunkBytes) {
      return ReadableStream.from(
          () ->
              Stream.generate(
                      () -> {
                        taken.addAndGet(Math.max(chunkBytes, 1));
                        return ByteBuffer.allocate(chunkBytes);
                      })
                  .iterator());
    }

    private static <T> WritableStream<T> stuck() {
      return new AbstractWritableStream<>(HighWaterMark.objects(1)) {
        @Override
        protected void doWrite(T chunk, Callback done) {}
      };
    }

    /** Past the limit, which is a quarter of the heap. */
    private static Promise<ByteBuffer> bomb(Compressor compressor) {
      return ByteStreams.readAll(
          ReadableStream.from(Collections.nCopies(13, ByteBuffer.allocate(MIB)))
              .pipeThrough(compressor),
          MIB);
    }
  }

  private static final class Deaf implements Subscription {
    @Override
    public void request(long n) {}

    @Override
    public void cancel() {}
  }
}
