package io.phaseloop.bench.scheduling;

import io.phaseloop.bench.Comparison;
import io.phaseloop.bench.Contender;
import io.phaseloop.bench.JmhRun;
import io.phaseloop.bench.RatioTable;
import io.phaseloop.bench.Suite;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Other sizes and shapes of work, through each interface. None may lose to the stock scheduler. */
public final class ShapeSuite {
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
    String home = System.getenv("JAVA25_HOME");
    return home == null ? settings -> {} : table("Other shapes, JDK 25", Path.of(home));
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
    return new RatioTable(name, rows);
  }
}
