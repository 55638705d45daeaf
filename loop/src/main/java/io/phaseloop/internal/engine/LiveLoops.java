package io.phaseloop.internal.engine;

import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/** The JVM's loops, each from just before it runs until it ends. Thread-safe, with no lock. */
public final class LiveLoops {
  /** Follows the set. */
  public interface Observer {
    /**
     * This loop may have started or ended, and {@link #contains} tells which. Calls come from any
     * thread, and may repeat or overtake each other. It must not throw.
     */
    void changed(Engine engine);
  }

  private static final Set<Engine> LIVE = ConcurrentHashMap.newKeySet();
  private static final List<Observer> OBSERVERS = new CopyOnWriteArrayList<>();

  private LiveLoops() {}

  /** Tells the observer of the present loops now, and of each change from now on. */
  public static void observe(Observer observer) {
    OBSERVERS.add(observer);
    LIVE.forEach(observer::changed);
  }

  /** A call to the observer that is under way may still arrive. */
  public static void ignore(Observer observer) {
    OBSERVERS.remove(observer);
  }

  public static boolean contains(Engine engine) {
    return LIVE.contains(engine);
  }

  static void add(Engine engine) {
    LIVE.add(engine);
    tell(engine);
  }

  static void remove(Engine engine) {
    if (LIVE.remove(engine)) {
      tell(engine);
    }
  }

  private static void tell(Engine engine) {
    for (Observer observer : OBSERVERS) {
      observer.changed(engine);
    }
  }
}
