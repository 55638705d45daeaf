package io.phaseloop.bench.pool;

import io.phaseloop.bench.Comparison;
import io.phaseloop.bench.Contender;
import io.phaseloop.bench.JmhRun;
import io.phaseloop.bench.NodeRun;
import io.phaseloop.bench.RatioTable;
import io.phaseloop.bench.Settings;
import io.phaseloop.bench.Suite;
import java.util.List;

/** Which benchmarks face which peers, and the targets. */
public final class PoolSuite implements Suite {
  private static final long SMALL_BYTES = 128 << 10;
  private static final String JDK_LOOP = "blocking JDK loop";
  private static final String ELASTIC = "`boundedElastic`";

  private final Inputs inputs = new Inputs();

  @Override
  public void run(Settings settings) throws Exception {
    new RatioTable(
            "Pool jobs",
            List.of(
                trips("Empty job, one at a time", "emptyJob", 1, 2),
                trips("Empty job, 1,000 in flight", "emptyJob", 1000, 2),
                trips("Read a 4 KiB file, 64 at a time", "readFile", 64, 1),
                trips("`stat`, 64 at a time", "stat", 64, 1)))
        .run(settings);
    long large = settings.quick() ? 128 << 20 : 1 << 30;
    new RatioTable(
            "Pool streams",
            List.of(
                stream(large),
                streamToBorrower(large),
                streamThrough("LoopFlux"),
                streamThrough("LoopFlowable"),
                pass("SHA-256 of %s", "hash", large, 1.1, 0),
                pass("SHA-256 of %s", "hash", SMALL_BYTES, 0.8, 2),
                pass("gzip %s to a file, level 1", "gzip", large, 1, 0),
                pass("gzip %s to a file, level 1", "gzip", SMALL_BYTES, 0.8, 2),
                parse(large / 4, 1),
                parse(SMALL_BYTES, 0.8)))
        .run(settings);
    new RatioTable("Pool crypto", List.of(pbkdf2())).run(settings);
  }

  private Comparison trips(String title, String call, int inFlight, double javaTarget) {
    Contender node =
        settings ->
            new NodeRun("pool.js", call, Integer.toString(inFlight), inputs.smallFiles().toString())
                .measure(settings);
    return Comparison.of(title, trips(call, inFlight, "phaseloop"))
        .against("Node", node, 2)
        .against("Vert.x", trips(call, inFlight, "vertx"), javaTarget)
        .against(ELASTIC, trips(call, inFlight, "boundedElastic"), javaTarget);
  }

  private Contender trips(String call, int inFlight, String engine) {
    return settings ->
        new JmhRun(
                JobBench.class,
                call,
                "engine=" + engine,
                "inFlight=" + inFlight,
                "directory=" + inputs.smallFiles())
            .measure(settings);
  }

  private Comparison stream(long bytes) {
    FileWork work = new FileWork(inputs, "stream", bytes);
    return pass("Stream %s into a CRC-32", "stream", bytes, 1, 0)
        .against("Vert.x", work.by("vertx"))
        .against(ELASTIC, work.by("boundedElastic"));
  }

  private Comparison streamToBorrower(long bytes) {
    FileWork work = new FileWork(inputs, "stream", bytes);
    return Comparison.of(
            "Stream " + size(bytes) + " into a sink that borrows its chunks", work.by("borrowing"))
        .against(JDK_LOOP, work.by("jdk"), 1);
  }

  private Comparison streamThrough(String adapter) {
    FileWork work = new FileWork(inputs, "stream", 8 << 20);
    return Comparison.of("Stream 8 MiB through `" + adapter + "`", work.by(adapter))
        .against(ELASTIC, work.by("boundedElastic"), 1);
  }

  private Comparison pass(String title, String name, long bytes, double target, double nodeTarget) {
    FileWork work = new FileWork(inputs, name, bytes);
    return Comparison.of(title.replace("%s", size(bytes)), work.by("phaseloop"))
        .against(JDK_LOOP, work.by("jdk"), target)
        .against("Node", work.by("node"), nodeTarget);
  }

  private Comparison parse(long bytes, double target) {
    FileWork work = new FileWork(inputs, "parse", bytes);
    return Comparison.of(
            "Parse a gzipped log of " + size(bytes) + " with RxJava", work.by("phaseloop"))
        .against("`BufferedReader`, `parallel()`", work.by("jdk"), target);
  }

  private static Comparison pbkdf2() {
    String iterations = Integer.toString(Pbkdf2Bench.ITERATIONS);
    return Comparison.of(
            "PBKDF2, SHA-256, 100,000 iterations", new JmhRun(Pbkdf2Bench.class, "onPool"))
        .against("JDK", new JmhRun(Pbkdf2Bench.class, "keyFactory"))
        .against(
            "Node",
            new NodeRun("pool.js", "pbkdf2", iterations, Integer.toString(Pbkdf2Bench.KEY_START)))
        .against(
            "phaseloop on Conscrypt's HMAC",
            new JmhRun(Pbkdf2Bench.class, "onPool", "conscrypt=true"));
  }

  private static String size(long bytes) {
    if (bytes >= 1 << 30) {
      return (bytes >> 30) + " GiB";
    }
    return bytes >= 1 << 20 ? (bytes >> 20) + " MiB" : (bytes >> 10) + " KiB";
  }
}
