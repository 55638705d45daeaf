package io.phaseloop.samples;

import static io.phaseloop.samples.Console.amount;
import static io.phaseloop.samples.Console.format;
import static io.phaseloop.samples.Console.printable;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.Timer;
import io.phaseloop.fs.Fs;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** {@code ./demo [file]}: runs a {@link Transfer}, shows its progress, and reports on it. */
public final class HashFile {
  private static final Duration REDRAW = Duration.ofMillis(40);

  private final PrintStream out;
  private final PrintStream err;
  private final boolean onTerminal;
  private final Meter meter = new Meter();

  HashFile(PrintStream out, PrintStream err, boolean onTerminal) {
    this.out = out;
    this.err = err;
    this.onTerminal = onTerminal;
  }

  public static void main(String[] args) {
    boolean onTerminal = Boolean.getBoolean("demo.terminal");
    System.exit(new HashFile(System.out, System.err, onTerminal).run(List.of(args)));
  }

  /** Returns the exit status. */
  int run(List<String> args) {
    if (args.size() > 1) {
      return Console.fail(
          err, "expected one file, but got " + args.size() + " arguments. Try ./demo --help");
    }
    String jdkModules = Path.of(System.getProperty("java.home"), "lib", "modules").toString();
    return Console.withPath(
        args.isEmpty() ? List.of(jdkModules) : args,
        "[file]",
        err,
        file ->
            Fs.stat(file)
                .thenCompose(stats -> hash(Loop.current(), file, stats.size()))
                .then(done -> 0));
  }

  private Promise<Void> hash(Loop loop, Path file, long size) {
    long startNanos = System.nanoTime();
    Timer progress = loop.setInterval(() -> draw(progressLine(size)), REDRAW);
    return new Transfer(loop, meter)
        .sha256(file)
        .andFinally(
            () -> {
              progress.cancel();
              draw("");
            })
        .thenAccept(digest -> report(loop, file, digest, System.nanoTime() - startNanos));
  }

  private String progressLine(long size) {
    return format(
        "%s %10s  %9s buffered  %s",
        Console.bar(meter.bytesHashed, size),
        amount(meter.bytesHashed),
        amount(meter.bytesBuffered()),
        meter.stalled ? meter.isReaderHeldBack() ? "reader paused" : "stalling" : "flowing");
  }

  private void draw(String line) {
    if (onTerminal) {
      Console.redraw(out, line);
    }
  }

  private void report(Loop loop, Path file, String digest, long nanos) {
    row("File", "%s, %s", printable(file.toString()), amount(meter.bytesHashed));
    row("SHA-256", "%s", digest);
    row("Transport", "%s", loop.transport());
    row(
        "Throughput",
        "%s/s over %.2f s, and %s/s between stalls",
        amount(Math.round(meter.bytesHashed * 1e9 / nanos)),
        nanos / 1e9,
        amount(Math.round(meter.bytesHashed * 1e9 / (nanos - meter.stalledNanos))));
    row(
        "Stalls",
        "%d of %d ms each, and %d reached back to the file",
        meter.stalls,
        Transfer.STALL_MILLIS,
        meter.stallsThatReachedReader);
    row("Reader paused", "%d times", meter.pauses);
    row(
        "Most buffered",
        "%s from file to hash, of which %s in the kernel",
        amount(meter.mostBuffered),
        amount(meter.mostBufferedInKernel));
  }

  @SuppressWarnings("AnnotateFormatMethod") // The samples do not depend on its annotation.
  private void row(String label, String pattern, Object... values) {
    out.println(format("%-14s %s", label, format(pattern, values)));
  }
}
