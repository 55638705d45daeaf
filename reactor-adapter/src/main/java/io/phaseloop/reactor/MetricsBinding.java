package io.phaseloop.reactor;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.phaseloop.Lane;
import io.phaseloop.WorkerPool;
import io.phaseloop.http.LoadShedding;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.LiveLoops;
import io.phaseloop.internal.pool.ThreadStarts;
import io.phaseloop.internal.support.Engines;
import io.phaseloop.internal.watch.StallLog;
import io.phaseloop.internal.watch.Watchdog;
import io.phaseloop.reactor.internal.PendingTaskGauges;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Keeps one registry's meters in step with the JVM's loops. Thread-safe. */
final class MetricsBinding implements LiveLoops.Observer, ThreadStarts.Observer, Watchdog.Observer {
  private final Map<Engine, Meters> loops = new HashMap<>();
  private final Map<WorkerPool, Meters> pools = new HashMap<>();
  private final Map<WorkerPool, Integer> poolUsers = new HashMap<>();
  private final Map<Engine, WorkerPool> poolOfLoop = new HashMap<>();
  private final Set<String> loopNames = new HashSet<>();
  private final Set<String> poolNames = new HashSet<>();
  private final MeterRegistry registry;
  private final StallMeters stalls;

  /** Read at each of the watchdog's looks, with no lock. */
  private final Map<Engine, Timer> delays = new ConcurrentHashMap<>();

  private @Nullable Meter shed;
  private boolean stopped;

  private MetricsBinding(MeterRegistry registry) {
    this.registry = registry;
    this.stalls = new StallMeters(registry);
  }

  static MetricsBinding start(MeterRegistry registry) {
    MetricsBinding binding = new MetricsBinding(registry);
    PendingTaskGauges.suspend();
    ThreadStarts.observe(binding);
    guarded("stalls and shed requests", binding::addTotals);
    Watchdog.shared().observe(binding);
    // Its lanes can serve as schedulers while no loop exists, so its meters always stay.
    guarded("the shared pool", () -> binding.use(WorkerPool.shared()));
    LiveLoops.observe(binding);
    return binding;
  }

  private synchronized void addTotals() {
    stalls.add();
    shed =
        FunctionCounter.builder(
                "phaseloop.requests.shed", this, any -> (double) LoadShedding.shedRequests())
            .description("Requests that got a 503 because they had waited too long for a loop")
            .register(registry);
  }

  synchronized void stop() {
    stopped = true;
    PendingTaskGauges.resume();
    LiveLoops.ignore(this);
    loops.values().forEach(Meters::remove);
    pools.values().forEach(Meters::remove);
    ThreadStarts.ignore(this);
    Watchdog.shared().ignore(this);
    stalls.remove();
    if (shed != null) {
      registry.remove(shed);
    }
  }

  @Override
  public void delayed(Engine loop, long nanos) {
    Timer delay = delays.get(loop);
    if (delay != null) {
      delay.record(nanos, NANOSECONDS);
    }
  }

  @Override
  public synchronized void stalled(StallLog.Row stall) {
    if (!stopped) {
      stalls.record(stall);
    }
  }

  @Override
  public synchronized void threadStarted(Object front) {
    if (!stopped && front instanceof Lane lane) {
      pools.forEach(
          (pool, meters) -> {
            if (pool.lanes().contains(lane)) {
              guarded(lane, () -> meters.addLane(lane));
            }
          });
    }
  }

  @Override
  public synchronized void changed(Engine engine) {
    if (!stopped) {
      guarded(engine, LiveLoops.contains(engine) ? () -> add(engine) : () -> remove(engine));
    }
  }

  private void add(Engine engine) {
    if (!loops.containsKey(engine)) {
      Meters meters = new Meters(registry, engine.name(), loopNames);
      loops.put(engine, meters);
      meters.addLoop(engine);
      delays.put(engine, requireNonNull(meters.delay()));
      WorkerPool pool = Engines.loopOf(engine).pool();
      poolOfLoop.put(engine, pool);
      use(pool);
    }
  }

  private synchronized void use(WorkerPool pool) {
    if (poolUsers.merge(pool, 1, Integer::sum) == 1) {
      Meters meters = new Meters(registry, pool.name(), poolNames);
      pools.put(pool, meters);
      pool.lanes().stream().filter(MetricsBinding::wasUsed).forEach(meters::addLane);
    }
  }

  private static boolean wasUsed(Lane lane) {
    Lane.Stats stats = lane.stats();
    return stats.threads() > 0 || stats.jobsBegun() > 0;
  }

  private void remove(Engine engine) {
    delays.remove(engine);
    WorkerPool pool = poolOfLoop.remove(engine);
    if (pool != null && poolUsers.merge(pool, -1, Integer::sum) == 0) {
      poolUsers.remove(pool);
      drop(pools, pool);
    }
    drop(loops, engine);
  }

  private static <K> void drop(Map<K, Meters> all, K owner) {
    Meters meters = all.remove(owner);
    if (meters != null) {
      meters.remove();
    }
  }

  /**
   * A registry's filters and listeners are users' code, and must not stop a loop's start or end.
   */
  private static void guarded(Object subject, Runnable change) {
    try {
      change.run();
    } catch (RuntimeException | Error refusal) {
      log(subject, refusal);
    }
  }

  private static void log(Object subject, Throwable refusal) {
    System.getLogger("io.phaseloop")
        .log(System.Logger.Level.WARNING, "Could not update the meters of " + subject, refusal);
  }
}
