package io.phaseloop.internal.probe;

import io.phaseloop.internal.probe.Probe.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A loop's {@link Probe}s. With none, a callback pays for at most one test of a field in {@code
 * Drain}. Any thread may attach and detach; the rest belongs to the loop's.
 */
public final class Probes {
  private enum Event {
    BEGIN,
    END,
    ITERATION,
    SLEEP,
    WAKE,
    EXIT
  }

  static {
    // Initialises these classes now. If that failed later, as on a full heap, they would stay
    // broken for good.
    Object unused = List.of(Event.BEGIN, Kind.CALLBACK);
  }

  /** Keeps the attached probes where the loop's hot paths can test for them cheaply. */
  public interface Holder {
    /** Each array is null in place of empty. The second has the probes that follow the drain. */
    void probesChanged(Probe @Nullable [] all, Probe @Nullable [] inDrain);
  }

  private final IntSupplier stage;
  private final Holder holder;
  private List<Probe> attached = List.of();

  public Probes(IntSupplier stage, Holder holder) {
    this.stage = stage;
    this.holder = holder;
  }

  /**
   * Takes effect with the next callback, or a little later amid a run of tasks or ticks. It does
   * not wake the loop. A second time is ignored.
   */
  public synchronized void attach(Probe probe) {
    if (!attached.contains(probe)) {
      List<Probe> next = new ArrayList<>(attached);
      next.add(probe);
      publish(next);
    }
  }

  /**
   * If another thread detaches it, the probe may still hear of a callback that is just starting.
   */
  public synchronized void detach(Probe probe) {
    List<Probe> next = new ArrayList<>(attached);
    if (next.remove(probe)) {
      publish(next);
    }
  }

  /** Changes nothing until all is allocated. */
  private void publish(List<Probe> next) {
    List<Probe> inDrain = new ArrayList<>();
    for (Probe probe : next) {
      if (probe.followsDrain) {
        inDrain.add(probe);
      }
    }
    holder.probesChanged(orNull(next), orNull(inDrain));
    attached = next;
  }

  private static Probe @Nullable [] orNull(List<Probe> probes) {
    return probes.isEmpty() ? null : probes.toArray(new Probe[0]);
  }

  public void run(Probe[] probes, Kind kind, Runnable callback) {
    begin(probes, kind, callback);
    try {
      callback.run();
    } finally {
      end(probes, kind);
    }
  }

  public void begin(Probe[] probes, Kind kind, Object callback) {
    tell(probes, Event.BEGIN, kind, callback);
  }

  public void end(Probe[] probes, Kind kind) {
    tell(probes, Event.END, kind, this);
  }

  public void iteration(Probe[] probes) {
    tell(probes, Event.ITERATION, Kind.CALLBACK, this);
  }

  public void sleep(Probe[] probes) {
    tell(probes, Event.SLEEP, Kind.CALLBACK, this);
  }

  public void wake(Probe[] probes) {
    tell(probes, Event.WAKE, Kind.CALLBACK, this);
  }

  public void exit(Probe @Nullable [] probes) {
    if (probes != null) {
      tell(probes, Event.EXIT, Kind.CALLBACK, this);
    }
  }

  /** The kind and the callback count only for the events that have one. */
  private void tell(Probe[] probes, Event event, Kind kind, Object callback) {
    for (Probe probe : probes) {
      try {
        if (event == Event.END) {
          probe.end(kind);
        } else if (event == Event.EXIT) {
          probe.exit();
        } else if (event == Event.BEGIN) {
          probe.catchUp(stage.getAsInt());
          probe.begin(kind, callback);
        } else {
          probe.catchUp(Stage.POLL);
          if (event == Event.ITERATION) {
            probe.iteration();
          } else if (event == Event.SLEEP) {
            probe.fallAsleep();
          }
        }
      } catch (VirtualMachineError noRoom) {
        // The probe misses an event. The callback must run all the same.
      }
    }
  }
}
