package io.phaseloop.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import com.sun.management.ThreadMXBean;
import io.phaseloop.AbortController;
import io.phaseloop.AbortSignal;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.WorkerPool;
import io.phaseloop.crypto.Crypto;
import io.phaseloop.fs.Fs;
import io.phaseloop.stream.AtEnd;
import io.phaseloop.stream.ByteStreams;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.stream.TextStreams;
import io.phaseloop.stream.TransformStream;
import io.phaseloop.stream.WritableStream;
import io.phaseloop.testing.Loops;
import io.phaseloop.zlib.Zlib;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Collections;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Ten times the load allocates about ten times as much, on the loop and in its pool together. */
class GrowthTest {
  private static final int USUAL = 2_000;

  /** The square would give 100. Growing arrays double, and the JIT removes some objects. */
  private static final int MOST_GROWTH = 30;

  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

  /** Its threads stay, and with them their counts. */
  private static final WorkerPool POOL =
      WorkerPool.builder().name("growth").idleTimeout(ofHours(1)).build();

  @TempDir static Path directory;

  static Stream<Arguments> loads() {
    return Stream.of(
        load("timers that fire", n -> all(n, i -> Loop.current().delay(ofMillis(i % 3)))),
        load(
            "timers under one signal",
            n -> {
              AbortController controller = new AbortController();
              Promise<?> all =
                  all(
                      n,
                      i ->
                          Loop.current()
                              .delay(ofHours(1 + i), controller.signal())
                              .catchError(aborted -> null));
              controller.abort();
              return all;
            }),
        load(
            "pool jobs under one signal",
            n -> {
              AbortSignal signal = new AbortController().signal();
              return all(n, i -> POOL.cpu().run(() -> {}, signal));
            }),
        load(
            "waits for one stream",
            n -> {
              WritableStream<Integer> sink =
                  WritableStream.ofAsync(chunk -> Loop.current().immediate());
              return all(n, i -> sink.write(i) ? Promise.resolve() : sink.drained());
            }),
        load(
            "sources of one sink",
            n -> {
              WritableStream<Integer> sink =
                  WritableStream.ofAsync(chunk -> Loop.current().immediate());
              return all(
                  n / 4,
                  i -> ReadableStream.from(List.of(i, i)).pipeTo(sink, AtEnd.KEEP_SINK_OPEN));
            }),
        load(
            "sinks of one source",
            n -> {
              ReadableStream<ByteBuffer> source = chunks(3, "x");
              return all(n / 4, i -> source.pipeTo(WritableStream.of(chunk -> {})));
            }),
        load(
            "stages",
            n -> {
              ReadableStream<ByteBuffer> end = chunks(3, "x");
              for (int i = 0; i < n / 10; i++) {
                end = end.pipeThrough(TransformStream.passThrough());
              }
              return end.toList();
            }),
        load(
            "chunks of one line",
            n -> chunks(n, "0123456789").pipeThrough(TextStreams.lines()).toList()),
        load(
            "lines of one chunk",
            n -> chunks(1, "a line\n".repeat(n)).pipeThrough(TextStreams.lines()).toList()),
        load(
            "chunks of one buffer",
            n -> ByteStreams.readAll(chunks(n, "0123456789"), Integer.MAX_VALUE)),
        load(
            "chunks through the bridge",
            n -> ReadableStream.from(chunks(n, "x").toPublisher()).toList()),
        load("chunks of a digest", n -> Crypto.hash("sha256", chunks(n, "0123456789"))),
        load(
            "chunks of a gzip stream",
            n -> chunks(n, "0123456789").pipeThrough(Zlib.createGzip()).toList()),
        load(
            "gzip members",
            n ->
                Zlib.gzip(UTF_8.encode("member"))
                    .thenCompose(
                        member ->
                            ReadableStream.from(Collections.nCopies(n, member))
                                .pipeThrough(Zlib.createGunzip())
                                .toList())),
        load(
            "chunks of a file",
            n -> chunks(n, "0123456789").pipeTo(Fs.createWriteStream(directory.resolve("file")))),
        load(
            "calls of one handle",
            n ->
                Fs.withFile(
                    directory.resolve("file"),
                    handle -> all(n / 4, i -> handle.read(i, 1)),
                    StandardOpenOption.CREATE,
                    StandardOpenOption.READ,
                    StandardOpenOption.WRITE)));
  }

  @ParameterizedTest
  @MethodSource({"loads", "io.phaseloop.faults.NetLoads#all"})
  void allocationGrowsInProportion(IntFunction<Promise<?>> load) {
    try (Loop loop = Loop.builder().pool(POOL).start("measured")) {
      allocatedBy(loop, load, USUAL); // Loads classes.
      long usual = allocatedBy(loop, load, USUAL);

      assertThat(allocatedBy(loop, load, 10 * USUAL)).isLessThan(MOST_GROWTH * usual);
    }
  }

  private static long allocatedBy(Loop loop, IntFunction<Promise<?>> load, int size) {
    Thread own = Loops.ask(loop, Thread::currentThread);
    long before = allocatedBytes(own);
    loop.call(() -> load.apply(size).thenRun(() -> {})).join();
    return allocatedBytes(own) - before;
  }

  /** The loop does not go by its name: an earlier one's thread may end between two counts. */
  private static long allocatedBytes(Thread loop) {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.equals(loop) || thread.getName().startsWith("growth-"))
        .mapToLong(thread -> Math.max(0, THREADS.getThreadAllocatedBytes(idOf(thread))))
        .sum();
  }

  @SuppressWarnings("deprecation") // Java 17 has no threadId().
  private static long idOf(Thread thread) {
    return thread.getId();
  }

  private static Arguments load(String name, IntFunction<Promise<?>> load) {
    return argumentSet(name, load);
  }

  private static Promise<?> all(int count, IntFunction<Promise<?>> operation) {
    return Promise.all(
        IntStream.range(0, count).mapToObj(i -> operation.apply(i).thenRun(() -> {})).toList());
  }

  private static ReadableStream<ByteBuffer> chunks(int count, String text) {
    return ReadableStream.from(Collections.nCopies(count, UTF_8.encode(text)));
  }
}
