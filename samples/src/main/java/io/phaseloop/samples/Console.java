package io.phaseloop.samples;

import io.phaseloop.AbortException;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.SystemException;
import io.phaseloop.ThrowingFunction;
import java.io.PrintStream;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletionException;

/** What the demos share: their argument, their errors and their progress line. */
final class Console {
  private static final double KIB = 1024;
  private static final double MIB = 1024 * KIB;
  private static final int BAR_WIDTH = 20;
  private static final int LINE_WIDTH = 72;

  private Console() {}

  /** Runs a demo whose one argument is a path on a new loop, and returns its exit status. */
  static int withPath(
      List<String> args,
      String usage,
      PrintStream err,
      ThrowingFunction<Path, Promise<Integer>> demo) {
    if (args.size() != 1 || args.get(0).isEmpty()) {
      return fail(err, "usage: ./demo " + usage);
    }
    try {
      return Loop.runAndGet(loop -> demo.apply(Path.of(args.get(0))));
    } catch (InvalidPathException e) {
      return fail(err, e.getReason() + ": " + e.getInput());
    } catch (AbortException e) {
      return fail(err, "interrupted");
    } catch (CompletionException e) {
      if (e.getCause() instanceof SystemException failure) {
        return fail(err, failure.getMessage());
      }
      throw e;
    }
  }

  /** Prints the reason, and returns the exit status. */
  static int fail(PrintStream err, String reason) {
    err.println("demo: " + printable(reason));
    return 1;
  }

  static String bar(long done, long total) {
    // A pipe has no size.
    int filled = total == 0 ? 0 : (int) (Math.min(1, (double) done / total) * BAR_WIDTH);
    return "[" + "#".repeat(filled) + ".".repeat(BAR_WIDTH - filled) + "]";
  }

  /** Replaces the terminal's current line. */
  static void redraw(PrintStream out, String line) {
    out.print(format("\r%-" + LINE_WIDTH + "s\r", line));
    out.flush();
  }

  static String amount(long bytes) {
    if (bytes < KIB) {
      return format("%d B", bytes);
    }
    return bytes < MIB ? format("%.1f KiB", bytes / KIB) : format("%.1f MiB", bytes / MIB);
  }

  /** A file's name may hold a line break or an escape sequence. */
  static String printable(String text) {
    return text.replaceAll("\\p{Cc}", "?");
  }

  @SuppressWarnings("AnnotateFormatMethod") // The samples do not depend on its annotation.
  static String format(String pattern, Object... values) {
    return String.format(Locale.ROOT, pattern, values);
  }
}
