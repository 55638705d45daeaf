package io.phaseloop.samples;

import io.phaseloop.AbortController;
import io.phaseloop.AbortSignal;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.Timer;
import io.phaseloop.fs.Fs;
import io.phaseloop.fs.Stats;
import io.phaseloop.fs.WriteOptions;
import io.phaseloop.process.Signal;
import io.phaseloop.process.Signals;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.zlib.Compressor;
import io.phaseloop.zlib.Zlib;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermission;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** {@code ./demo gzip FILE}: a pipeline of three stages that writes {@code FILE.gz}. */
public final class GzipFile {
  private static final Duration REDRAW = Duration.ofMillis(100);

  private final PrintStream out;
  private final PrintStream err;
  private final boolean onTerminal;
  private long bytesRead;
  private long bytesWritten;

  GzipFile(PrintStream out, PrintStream err, boolean onTerminal) {
    this.out = out;
    this.err = err;
    this.onTerminal = onTerminal;
  }

  public static void main(String[] args) {
    boolean onTerminal = Boolean.getBoolean("demo.terminal");
    System.exit(new GzipFile(System.out, System.err, onTerminal).run(List.of(args)));
  }

  /** Returns the exit status. */
  int run(List<String> args) {
    return Console.withPath(
        args,
        "gzip FILE",
        err,
        file -> Fs.stat(file).thenCompose(stats -> gzip(file, stats)).then(done -> 0));
  }

  private Promise<Void> gzip(Path file, Stats stats) {
    Path packed = Path.of(file + ".gz");
    AbortController interrupt = new AbortController();
    Signals.on(Signal.SIGINT, interrupt::abort);
    Signals.on(Signal.SIGTERM, interrupt::abort);
    // Nobody may read the archive who may not read the file.
    Set<PosixFilePermission> permissions = EnumSet.of(PosixFilePermission.OWNER_WRITE);
    stats.permissions().ifPresent(permissions::addAll);
    // Created first, so that a failure removes only a file that is ours.
    WriteOptions create =
        WriteOptions.defaults().flags(StandardOpenOption.CREATE_NEW).permissions(permissions);
    return Fs.writeFile(packed, "", create)
        .thenCompose(
            created ->
                compress(file, stats.size(), packed, interrupt.signal())
                    .catchCompose(
                        error -> Fs.unlink(packed).thenCompose(gone -> Promise.reject(error))));
  }

  private Promise<Void> compress(Path file, long size, Path packed, AbortSignal signal) {
    long startNanos = System.nanoTime();
    ReadableStream<ByteBuffer> source = Fs.createReadStream(file);
    Compressor gzip = Zlib.createGzip();
    source.onData(chunk -> bytesRead += chunk.remaining());
    gzip.onData(chunk -> bytesWritten += chunk.remaining());
    Timer progress = Loop.current().setInterval(() -> draw(progressLine(size)), REDRAW);

    return source
        .pipeThrough(gzip)
        .pipeTo(Fs.createWriteStream(packed), signal)
        .andFinally(
            () -> {
              progress.cancel();
              draw("");
            })
        .thenRun(() -> report(packed, System.nanoTime() - startNanos));
  }

  private String progressLine(long size) {
    return Console.format(
        "%s %10s read, %10s written",
        Console.bar(bytesRead, size), Console.amount(bytesRead), Console.amount(bytesWritten));
  }

  private void draw(String line) {
    if (onTerminal) {
      Console.redraw(out, line);
    }
  }

  private void report(Path packed, long nanos) {
    out.println(
        Console.format(
            "%s: %s to %s in %.2f s, %s/s",
            Console.printable(packed.toString()),
            Console.amount(bytesRead),
            Console.amount(bytesWritten),
            nanos / 1e9,
            Console.amount(Math.round(bytesRead * 1e9 / nanos))));
  }
}
