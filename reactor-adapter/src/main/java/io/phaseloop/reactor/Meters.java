package io.phaseloop.reactor;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.Timer;
import io.phaseloop.Lane;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.LoopCounters;
import io.phaseloop.internal.watch.Watchdog;
import io.phaseloop.reactor.internal.PendingTaskGauges;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** The meters of one loop or one pool. They hold it weakly. Guarded by their binding. */
final class Meters {
  /** Where the delay's histogram has its buckets. */
  private static final Duration[] DELAY_BUCKETS =
      LongStream.of(1, 5, 10, 25, 50, 100, 250, 500, 1000, 5000)
          .mapToObj(Duration::ofMillis)
          .toArray(Duration[]::new);

  private final Set<Lane> lanes = new HashSet<>();
  private final List<Meter> added = new ArrayList<>();
  private final MeterRegistry registry;
  private final Set<String> namesInUse;
  private final String name;
  private @Nullable Timer delay;

  /** A name that is in use gets a number, or two loops would share one set of meters. */
  Meters(MeterRegistry registry, String wanted, Set<String> namesInUse) {
    this.registry = registry;
    this.namesInUse = namesInUse;
    String free = wanted;
    for (int number = 2; !namesInUse.add(free); number++) {
      free = wanted + "#" + number;
    }
    name = free;
  }

  void addLoop(Engine engine) {
    // The name and the tag are those that Reactor Netty gives a stock loop.
    count(engine, PendingTaskGauges.NAME, "Tasks queued", LoopCounters::tasks);
    count(engine, "phaseloop.loop.immediates", "Immediates queued", LoopCounters::immediates);
    count(engine, "phaseloop.loop.timers", "Timers set", LoopCounters::timers);
    count(engine, "phaseloop.loop.channels", "Sockets and servers open", LoopCounters::channels);
    count(
        engine,
        "phaseloop.loop.handles",
        "Hooks, files, children and waits",
        LoopCounters::handles);
    count(engine, "phaseloop.loop.jobs", "Pool jobs not yet reported", LoopCounters::jobs);
    time(engine, "phaseloop.loop.active", "Time at work", LoopCounters.Times::activeNanos);
    time(engine, "phaseloop.loop.idle", "Time waiting for work", LoopCounters.Times::idleNanos);
    added.add(
        TimeGauge.builder(
                "phaseloop.loop.blocked",
                engine,
                NANOSECONDS,
                e -> (double) Watchdog.shared().blockedNanos(e))
            .description("How long the present callback has held the loop")
            .tag("name", name)
            .register(registry));
    delay =
        Timer.builder("phaseloop.loop.delay")
            .description("How long new work would wait for the loop, sampled by the watchdog")
            .tag("name", name)
            .serviceLevelObjectives(DELAY_BUCKETS)
            .register(registry);
    added.add(delay);
  }

  /** Null for a pool's meters. */
  @Nullable Timer delay() {
    return delay;
  }

  /** A second time is ignored. */
  void addLane(Lane lane) {
    if (!lanes.add(lane)) {
      return;
    }
    Tags tags = Tags.of("pool", name, "lane", lane.name());
    gauge("phaseloop.lane.threads", "Threads", tags, lane, l -> l.stats().threads());
    gauge("phaseloop.lane.threads.max", "Most threads allowed", tags, lane, Lane::maxThreads);
    gauge("phaseloop.lane.busy", "Threads in a job", tags, lane, l -> l.stats().busyThreads());
    gauge("phaseloop.lane.queued", "Jobs queued", tags, lane, l -> l.stats().queueLength());
    added.add(
        TimeGauge.builder(
                "phaseloop.lane.oldest.wait",
                lane,
                NANOSECONDS,
                l -> (double) l.stats().currentWait().toNanos())
            .description("How long the oldest queued job has waited")
            .tags(tags)
            .register(registry));
    added.add(
        FunctionTimer.builder(
                "phaseloop.lane.wait",
                lane,
                l -> l.stats().jobsBegun(),
                l -> (double) l.stats().totalWait().toNanos(),
                NANOSECONDS)
            .description("Jobs begun, and how long they waited for a thread")
            .tags(tags)
            .register(registry));
  }

  void remove() {
    namesInUse.remove(name);
    added.forEach(registry::remove);
  }

  private void count(
      Engine engine, String meter, String about, ToLongFunction<LoopCounters> figure) {
    gauge(
        meter,
        about,
        Tags.of("name", name),
        engine,
        e -> (double) figure.applyAsLong(LoopCounters.of(e)));
  }

  private <T> void gauge(String meter, String about, Tags tags, T of, ToDoubleFunction<T> value) {
    added.add(Gauge.builder(meter, of, value).description(about).tags(tags).register(registry));
  }

  /**
   * Never reports less than before, since a counter that falls is read as a restart. Active time
   * can fall: a loop's spin counts as active until it ends, and as idle afterwards.
   */
  private void time(
      Engine engine, String meter, String about, ToLongFunction<LoopCounters.Times> nanos) {
    AtomicLong most = new AtomicLong();
    ToDoubleFunction<Engine> seconds =
        e ->
            (double) most.accumulateAndGet(nanos.applyAsLong(LoopCounters.of(e).times()), Math::max)
                / 1e9;
    added.add(
        FunctionCounter.builder(meter, engine, seconds)
            .baseUnit("seconds")
            .description(about)
            .tag("name", name)
            .register(registry));
  }
}
