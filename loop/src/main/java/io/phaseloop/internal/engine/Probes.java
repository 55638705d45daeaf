package io.phaseloop.internal.engine;

import io.phaseloop.internal.engine.Probe.Kind;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A loop's {@link Probe}s. With none, a callback pays for at most one test of a field in {@link
 * Drain}. Any thread may attach and detach; the rest belongs to the loop's.
 */
public final class Probes {
  private final List<Probe> attached = new ArrayList<>();
  private final Engine engine;

  Probes(Engine engine) {
    this.engine = engine;
  }

  /**
   * Takes effect with the next callback, or a little later amid a run of tasks or ticks. It does
   * not wake the loop. A second time is ignored.
   */
  public synchronized void attach(Probe probe) {
    if (!attached.contains(probe)) {
      attached.add(probe);
      publish();
    }
  }

  /**
   * If another thread detaches it, the probe may still hear of a callback that is just starting.
   */
  public synchronized void detach(Probe probe) {
    if (attached.remove(probe)) {
      publish();
    }
  }

  private void publish() {
    List<Probe> inDrain = new ArrayList<>();
    for (Probe probe : attached) {
      if (probe.followsDrain) {
        inDrain.add(probe);
      }
    }
    engine.drain().probes = orNull(attached);
    engine.drain().drainProbes = orNull(inDrain);
    engine.drain().attention();
  }

  private static Probe @Nullable [] orNull(List<Probe> probes) {
    return probes.isEmpty() ? null : probes.toArray(new Probe[0]);
  }

  void run(Probe[] probes, Kind kind, Runnable callback) {
    begin(probes, kind, callback);
    try {
      callback.run();
    } finally {
      end(probes, kind);
    }
  }

  void begin(Probe[] probes, Kind kind, Object callback) {
    for (Probe probe : probes) {
      probe.catchUp(engine.lifecycle().stage);
      probe.begin(kind, callback);
    }
  }

  void end(Probe[] probes, Kind kind) {
    for (Probe probe : probes) {
      probe.end(kind);
    }
  }

  void iteration(Probe[] probes) {
    for (Probe probe : probes) {
      probe.catchUp(Stage.POLL);
      probe.iteration();
    }
  }

  void sleep(Probe[] probes) {
    for (Probe probe : probes) {
      probe.catchUp(Stage.POLL);
      probe.fallAsleep();
    }
  }

  void leave() {
    Probe[] probes = engine.drain().probes;
    if (probes != null) {
      for (Probe probe : probes) {
        probe.exit();
      }
    }
  }

  void wake(Probe[] probes) {
    for (Probe probe : probes) {
      probe.catchUp(Stage.POLL);
    }
  }
}
