package io.phaseloop.bench.pool;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.phaseloop.Loop;
import io.phaseloop.fs.Fs;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.zip.Deflater;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;

/** The files to work on. Each is made at its first use, and all are deleted when the JVM ends. */
final class Inputs {
  static final int SMALL_FILES = 256;
  static final int SMALL_FILE_BYTES = 4096;

  /** A log repeats after this much, which is far more than deflate can see. */
  private static final int PERIOD_BYTES = 4 << 20;

  private static final List<String> METHODS = List.of("GET", "GET", "GET", "POST");
  private static final List<String> PATHS = List.of("orders", "users", "items", "carts");
  private static final String AGENT =
      "Mozilla/5.0(X11;Linux)AppleWebKit/537.36(KHTML)Safari/537.36";

  private @Nullable Path directory;

  static void check(long result, long expected) {
    if (result != expected) {
      throw new IllegalStateException(result + " in place of " + expected);
    }
  }

  static List<Path> smallFilesIn(Path directory) {
    return IntStream.range(0, SMALL_FILES).mapToObj(i -> directory.resolve("" + i)).toList();
  }

  /** The directory of the small files. */
  Path smallFiles() throws IOException {
    Path folder = directory().resolve("small");
    if (Files.notExists(folder)) {
      byte[] content = lines(SMALL_FILE_BYTES);
      for (Path file : smallFilesIn(Files.createDirectory(folder))) {
        Files.write(file, content);
      }
    }
    return folder;
  }

  /** An access log of this size, which must be a power of two. */
  Path log(long bytes) throws IOException {
    Path file = directory().resolve(bytes + ".log");
    if (Files.notExists(file)) {
      writeLog(Files.newOutputStream(file), bytes);
      // Or the system would write it out in the middle of somebody's turn.
      try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
        channel.force(false);
      }
    }
    return file;
  }

  /** The same log, gzipped. */
  Path gzippedLog(long bytes) throws IOException {
    Path file = directory().resolve(bytes + ".log.gz");
    if (Files.notExists(file)) {
      writeLog(fastGzip(Files.newOutputStream(file)), bytes);
    }
    return file;
  }

  static OutputStream fastGzip(OutputStream out) throws IOException {
    return new GZIPOutputStream(out, 64 << 10) {
      {
        def.setLevel(Deflater.BEST_SPEED);
      }
    };
  }

  private static void writeLog(OutputStream out, long bytes) throws IOException {
    try (out) {
      byte[] period = lines((int) Math.min(bytes, PERIOD_BYTES));
      for (long written = 0; written < bytes; written += period.length) {
        out.write(period);
      }
    }
  }

  /** Whole lines; the last one's agent is padded to make up the size. */
  private static byte[] lines(int bytes) {
    Random random = new Random(1);
    StringBuilder text = new StringBuilder();
    for (int i = 0; bytes - text.length() > 256; i++) {
      text.append(i == 0 ? "" : "\n")
          .append(Instant.ofEpochSecond(1_700_000_000 + i / 50))
          .append(" 10.0.0." + random.nextInt(16))
          .append(" " + METHODS.get(random.nextInt(METHODS.size())))
          .append(" /api/v1/" + PATHS.get(random.nextInt(PATHS.size())))
          .append("/" + random.nextInt(1000))
          .append(random.nextInt(20) == 0 ? " 404 " : " 200 ")
          .append(random.nextInt(10_000) + " " + AGENT);
    }
    return (text + "-".repeat(bytes - text.length() - 1) + "\n").getBytes(US_ASCII);
  }

  private Path directory() throws IOException {
    if (directory == null) {
      Path made = Files.createTempDirectory("phaseloop-bench");
      Runtime.getRuntime()
          .addShutdownHook(new Thread(() -> Loop.runAndGet(loop -> Fs.removeTree(made))));
      directory = made;
    }
    return directory;
  }
}
