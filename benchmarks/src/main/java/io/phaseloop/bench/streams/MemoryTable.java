package io.phaseloop.bench.streams;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.phaseloop.bench.RatioTable;
import io.phaseloop.bench.Settings;
import io.phaseloop.bench.Suite;
import io.phaseloop.bench.http.Server;
import java.io.IOException;
import java.util.List;

/** Runs {@link SlowSinkRun} once for each way from source to sink, in a small heap. */
final class MemoryTable implements Suite {
  private static final String NAME = "Stream memory";
  private static final int SMALL_HEAP_MIB = 64;
  private static final int LARGE_HEAP_MIB = 512;

  /** The status of {@code -XX:+ExitOnOutOfMemoryError}. */
  private static final int OUT_OF_MEMORY = 3;

  private static final List<Way> WAYS =
      List.of(
          new Way("`pipeTo`", "pipeTo", true),
          new Way("`LoopFlux.publishOn`", "LoopFlux", true),
          new Way("`LoopFlowable.observeOn`", "LoopFlowable", true),
          new Way("stock `publishOn`", "publishOn", false));

  private record Way(String title, String argument, boolean mustFit) {}

  @Override
  public void run(Settings settings) throws IOException, InterruptedException {
    List<Way> chosen = WAYS.stream().filter(way -> settings.selects(NAME, way.title())).toList();
    if (chosen.isEmpty()) {
      return;
    }
    long gibibytes = settings.quick() ? 1 : 10;
    System.out.printf(
        "%n### %s%n%n| %d GiB to a slow sink | Heap | Most bytes under way | Peak live heap | Time"
            + " | Target |%n%s|%n",
        NAME, gibibytes, "|---".repeat(6));
    for (Way way : chosen) {
      if (!print(way, gibibytes << 30, SMALL_HEAP_MIB)) {
        print(new Way(way.title(), way.argument(), false), gibibytes << 30, LARGE_HEAP_MIB);
      }
    }
  }

  /** Returns whether the heap was enough. */
  private static boolean print(Way way, long bytes, int heapMib)
      throws IOException, InterruptedException {
    List<String> flags =
        List.of("-Xms" + heapMib + "m", "-Xmx" + heapMib + "m", "-XX:+ExitOnOutOfMemoryError");
    long startNanos = System.nanoTime();
    Process child =
        new ProcessBuilder(
                Server.java(flags, SlowSinkRun.class, way.argument(), Long.toString(bytes)))
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    String[] peaks = new String(child.getInputStream().readAllBytes(), UTF_8).strip().split(" ", 2);
    boolean fits = child.waitFor() == 0;
    if (!fits && child.exitValue() != OUT_OF_MEMORY) {
      throw new IOException(way.title() + " exited with status " + child.exitValue());
    }
    String seconds = RatioTable.digits((System.nanoTime() - startNanos) / 1e9);
    System.out.printf(
        "| %s | %d MiB | %s | %s |%n",
        way.title(),
        heapMib,
        fits
            ? "%s | %s | %s s".formatted(mebibytes(peaks[0]), mebibytes(peaks[1]), seconds)
            : "| out of memory |",
        !way.mustFit() ? "" : fits ? "fits" : "fits, **missed**");
    return fits;
  }

  private static String mebibytes(String bytes) {
    return RatioTable.digits(Double.parseDouble(bytes) / (1 << 20)) + " MiB";
  }
}
