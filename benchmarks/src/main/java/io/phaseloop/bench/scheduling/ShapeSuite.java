package io.phaseloop.bench.scheduling;

import io.phaseloop.bench.Comparison;
import io.phaseloop.bench.Contender;
import io.phaseloop.bench.JmhRun;
import io.phaseloop.bench.NodeRun;
import io.phaseloop.bench.RatioTable;
import io.phaseloop.bench.Suite;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Other sizes and shapes of work, through each interface. None may lose to the stock scheduler. */
public final class ShapeSuite {
  public static final @Nullable String JDK_25 = System.getenv("JAVA25_HOME");

  private static final List<Shape> TASKS =
      List.of(
          new Shape("Tasks from 4 threads", ShapeBench.class, "manyProducers"),
          new Shape("Tasks to 8 loops", ShapeBench.class, "manyLoops"),
          new Shape("1 task round 8 loops", ShapeBench.class, "ringOfLoops"),
          new Shape("100 tasks round 8 loops", ShapeBench.class, "ringOfLoops", "tokens=100"),
          new Shape("A task, and a blocking wait", ShapeBench.class, "submitAndWait"),
          new Shape("Tasks of 8 classes", ShapeBench.class, "mixedTasks"),
          new Shape("Timeouts from 4 threads", ShapeBench.class, "timersFromManyThreads"),
          new Shape("Timers from a thread, firing", ShapeBench.class, "outsideTimersFire"));

  private static final List<Shape> PIPELINES =
      List.of(
          new Shape("`flatMap` with `subscribeOn`", PipelineBench.class, "fanOut"),
          new Shape("`parallel`, 1 us an element", PipelineBench.class, "rails"),
          new Shape("20,000 delays at once", PipelineBench.class, "delays"),
          new Shape("Timed batches of 10", PipelineBench.class, "batches"),
          new Shape("Blocking calls under a `timeout`", PipelineBench.class, "blockingCalls"));

  private record Shape(String title, Class<?> type, String method, String option) {
    Shape(String title, Class<?> type, String method) {
      this(title, type, method, "tokens=1");
    }

    Contender on(Path jdk, String api, String engine) {
      return new JmhRun(type, method, "api=" + api, "engine=" + engine, option).on(jdk);
    }

    Comparison scheduler(Path jdk, String library, String api) {
      return Comparison.of(library + ": " + title, on(jdk, api, "phaseloop"))
          .against("stock", on(jdk, api, "stock"), 1);
    }

    Comparison eventLoop(Path jdk) {
      return Comparison.of("Netty: " + title, on(jdk, "netty", "phaseloop"))
          .against("stock", on(jdk, "netty", "netty"), 1);
    }
  }

  private ShapeSuite() {}

  public static Suite onThisJdk() {
    return table("Other shapes", Path.of(System.getProperty("java.home")));
  }

  /** Measures nothing unless {@code JAVA25_HOME} is set. */
  public static Suite onJdk25() {
    return JDK_25 == null ? settings -> {} : table("Other shapes, JDK 25", Path.of(JDK_25));
  }

  private static Suite table(String name, Path jdk) {
    List<Comparison> rows = new ArrayList<>();
    for (List<Shape> shapes : List.of(TASKS, PIPELINES)) {
      for (Shape shape : shapes) {
        rows.add(shape.scheduler(jdk, "Reactor", "reactor"));
        rows.add(shape.scheduler(jdk, "RxJava", "rxjava"));
        if (TASKS.contains(shape)) {
          rows.add(shape.eventLoop(jdk));
        }
      }
    }
    rows.add(nodeStyle("Callbacks of 4 kinds", jdk, ChainBench.class, "mixed"));
    rows.add(nodeStyle("Timers that fire", jdk, TimerBench.class, "fire"));
    return new RatioTable(name, rows);
  }

  private static Comparison nodeStyle(String title, Path jdk, Class<?> type, String method) {
    return Comparison.of(
            "Node-style: " + title, new JmhRun(type, method, "api=node", "crowded=false").on(jdk))
        .against("Node", new NodeRun("scheduling.js", method), 1);
  }
}
