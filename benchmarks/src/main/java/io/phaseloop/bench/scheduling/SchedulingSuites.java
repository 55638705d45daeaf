package io.phaseloop.bench.scheduling;

import io.phaseloop.bench.Comparison;
import io.phaseloop.bench.Contender;
import io.phaseloop.bench.JmhRun;
import io.phaseloop.bench.NodeRun;
import io.phaseloop.bench.RatioTable;
import io.phaseloop.bench.Suite;
import java.util.List;

/** Which benchmarks face which peers, and the targets. */
public final class SchedulingSuites {
  private static final Work FROM_OUTSIDE =
      new Work("Task from another thread", TaskBench.class, "fromAnotherThread");
  private static final Work RESCHEDULE =
      new Work("Task that reschedules itself", TaskBench.class, "reschedulesItself");
  private static final Work ROUND_TRIP =
      new Work("Round trip between two loops", TaskBench.class, "roundTrip");
  private static final Work EQUAL_TIMERS =
      new Work("Set a timer, cancel the oldest; equal delays", TimerBench.class, "replaceOldest");
  private static final Work JITTERED_TIMERS =
      new Work(
          "Set a timer, cancel the oldest; jittered",
          TimerBench.class,
          "replaceOldest",
          "jittered=true");
  private static final Work NEWEST_TIMER =
      new Work("Set a timer, cancel it at once", TimerBench.class, "cancelNewest");
  private static final Work OUTSIDE_TIMER =
      new Work(
          "Set and cancel a timer from another thread",
          TimerBench.class,
          "fromAnotherThread",
          "crowded=false");
  private static final Work CROWDED_OUTSIDE_TIMER =
      new Work("The same, behind 50,000 earlier ones", TimerBench.class, "fromAnotherThread");
  private static final Work FIRING_TIMER = new Work("Timer that fires", TimerBench.class, "fire");
  private static final Work HOP =
      new Work("`concatMap` with `subscribeOn`", OperatorBench.class, "concatMapSubscribeOn");
  private static final Work TIMEOUT =
      new Work("`timeout` operator", OperatorBench.class, "timeout");
  private static final Work HAND_OVER =
      new Work("Stream between two threads", OperatorBench.class, "publishOn");

  private static final Contender CLOCK = new JmhRun(ClockBench.class, "read");

  private record Work(String title, Class<?> type, String method, String option) {
    Work(String title, Class<?> type, String method) {
      this(title, type, method, "jittered=false");
    }

    Contender on(String api, String engine) {
      return new JmhRun(type, method, "api=" + api, "engine=" + engine, option);
    }

    Comparison scheduler(String api, double target) {
      return Comparison.of(title, on(api, "phaseloop"))
          .against("stock", on(api, "stock"), target)
          .against("over Netty", on(api, "netty"));
    }

    /** A timer has to read the clock, and should cost at most twice that. */
    Comparison schedulerTimer(String api) {
      return scheduler(api, 1).against("one clock reading", CLOCK, 0.5);
    }

    /** On the loop that an install starts, where a cancel can interrupt the task. */
    Comparison interruptible(String api) {
      return Comparison.of(title + ", interruptible", on(api, "installed"))
          .against("stock", on(api, "stock"));
    }

    Comparison eventLoop(double target) {
      return Comparison.of(title, on("netty", "phaseloop"))
          .against("Netty", on("netty", "netty"), target)
          .against("Vert.x", on("vertx", "stock"));
    }

    Comparison eventLoopTimer(double target) {
      return eventLoop(target).against("one clock reading", CLOCK, 0.5);
    }

    Comparison nodeTimer(double target) {
      return Comparison.of(title, on("node", "phaseloop"))
          .against("Node", new NodeRun("scheduling.js", method, option), target);
    }
  }

  private SchedulingSuites() {}

  public static Suite reactor() {
    return scheduler("Reactor", "reactor", 1.4);
  }

  public static Suite rxJava() {
    return scheduler("RxJava", "rxjava", 3);
  }

  private static Suite scheduler(String name, String api, double timeoutTarget) {
    return new RatioTable(
        name,
        List.of(
            FROM_OUTSIDE.scheduler(api, 10),
            FROM_OUTSIDE.interruptible(api),
            RESCHEDULE.scheduler(api, 15),
            RESCHEDULE.interruptible(api),
            ROUND_TRIP.scheduler(api, 20),
            EQUAL_TIMERS.schedulerTimer(api),
            JITTERED_TIMERS.schedulerTimer(api),
            NEWEST_TIMER.schedulerTimer(api),
            OUTSIDE_TIMER.schedulerTimer(api),
            CROWDED_OUTSIDE_TIMER.scheduler(api, 0),
            FIRING_TIMER.scheduler(api, 0),
            HOP.scheduler(api, 2),
            TIMEOUT.scheduler(api, timeoutTarget),
            HAND_OVER.scheduler(api, 0)));
  }

  public static Suite netty() {
    return new RatioTable(
        "Netty's view",
        List.of(
            FROM_OUTSIDE.eventLoop(1),
            RESCHEDULE.eventLoop(1),
            ROUND_TRIP.eventLoop(0),
            EQUAL_TIMERS.eventLoopTimer(2),
            JITTERED_TIMERS.eventLoopTimer(2),
            NEWEST_TIMER.eventLoopTimer(2),
            OUTSIDE_TIMER.eventLoop(2)));
  }

  public static Suite nodeStyle() {
    return new RatioTable(
        "Node-style calls",
        List.of(
            chain("Tick chain", "ticks", 5),
            chain("Promise chain, `then`", "promises", 3),
            chain("Promise chain, `thenCompose`", "composedPromises", 3),
            chain("`Promise.resolve(x).then(f)`, where `f` starts the next", "resolvedPromises", 3),
            chain("Immediate chain", "immediates", 20),
            chain("The same, with a socket open on our side", "immediates", 0, "listening=true"),
            EQUAL_TIMERS.nodeTimer(2.5),
            JITTERED_TIMERS.nodeTimer(2.5),
            NEWEST_TIMER.nodeTimer(2.5)));
  }

  public static Suite monitoring() {
    return new RatioTable(
        "Monitoring",
        List.of(
            watched("Tick chain", "ticks"),
            watched("Promise chain", "promises"),
            watched("Task chain", "tasks"),
            watched("Immediate chain", "immediates")));
  }

  private static Comparison watched(String title, String method) {
    return Comparison.of(title, new JmhRun(ChainBench.class, method))
        .against("phaseloop, no watchdog", new JmhRun(ChainBench.class, method, "watch=off"), 0.97)
        .against("phaseloop, monitored", new JmhRun(ChainBench.class, method, "watch=monitored"));
  }

  private static Comparison chain(String title, String method, double target, String... options) {
    return Comparison.of(title, new JmhRun(ChainBench.class, method, options))
        .against("Node", new NodeRun("scheduling.js", method), target);
  }
}
