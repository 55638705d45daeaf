package io.phaseloop.bench.pool;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.phaseloop.bench.Contender;
import io.phaseloop.bench.NodeRun;
import io.phaseloop.bench.Score;
import io.phaseloop.bench.Settings;
import io.phaseloop.bench.http.Server;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;

/** One of the {@link Passes} through a log of one size, with its result checked. */
final class FileWork {
  private static final long MOST_WARM_UP_BYTES = 16 << 20;

  /** Passes that take seconds are measured in the first round only. */
  private static final long MOST_BYTES_TO_GZIP_AGAIN = 64 << 20;

  private final Inputs inputs;
  private final String work;
  private final long bytes;
  private final Map<String, Score> measuredOnce = new HashMap<>();
  private final List<String> arguments = new ArrayList<>();

  FileWork(Inputs inputs, String work, long bytes) {
    this.inputs = inputs;
    this.work = work;
    this.bytes = bytes;
  }

  Contender by(String engine) {
    return settings -> {
      Score score = measuredOnce.get(engine);
      if (score == null) {
        score = measure(engine, settings);
        if (work.equals("gzip") && bytes > MOST_BYTES_TO_GZIP_AGAIN) {
          measuredOnce.put(engine, score);
        }
      }
      return score;
    };
  }

  private Score measure(String engine, Settings settings) throws Exception {
    if (arguments.isEmpty()) {
      arguments.add(work);
      addFile(Math.min(bytes, MOST_WARM_UP_BYTES));
      addFile(bytes);
    }
    Score score =
        engine.equals("node")
            ? new NodeRun("pool.js", arguments.toArray(String[]::new)).measure(settings)
            : inChildJvm(engine, settings);
    if (work.equals("gzip")) {
      checkGzipped(inputs.log(bytes));
    }
    return score;
  }

  private void addFile(long size) throws Exception {
    Path file = work.equals("parse") ? inputs.gzippedLog(size) : inputs.log(size);
    arguments.add(file.toString());
    arguments.add(Long.toString(work.equals("gzip") ? 0 : Passes.of(work, "jdk").over(file)));
  }

  private Score inChildJvm(String engine, Settings settings)
      throws IOException, InterruptedException {
    // A parallel stream takes lines in ever larger batches, which need the usual heap.
    List<String> flags = work.equals("parse") ? List.of() : List.of("-Xms64m", "-Xmx64m");
    List<String> command = new ArrayList<>(Server.java(flags, PassRun.class, engine));
    command.add(Integer.toString(Settings.WARM_UP_ITERATIONS * settings.iterationMillis()));
    command.add(Integer.toString(Settings.MEASURED_ITERATIONS * settings.iterationMillis()));
    command.addAll(arguments);
    Process child =
        new ProcessBuilder(settings.host().confine(command))
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    String nanos = new String(child.getInputStream().readAllBytes(), UTF_8);
    if (child.waitFor() != 0) {
      throw new IOException(work + " by " + engine + " exited with status " + child.exitValue());
    }
    return new Score(Double.parseDouble(nanos), Double.NaN);
  }

  private static void checkGzipped(Path file) throws Exception {
    Path output = Passes.outputOf(file);
    try (CheckedInputStream in = new CheckedInputStream(Passes.gunzip(output), new CRC32())) {
      in.transferTo(OutputStream.nullOutputStream());
      Inputs.check(in.getChecksum().getValue(), Passes.of("stream", "jdk").over(file));
    }
    Files.delete(output);
  }
}
