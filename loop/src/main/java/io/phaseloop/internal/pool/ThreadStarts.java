package io.phaseloop.internal.pool;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Tells observers when a lane gets a thread, which it does only once it has a job. Thread-safe. */
public final class ThreadStarts {
  /** Called on the new thread, before its first job. It must not throw. */
  public interface Observer {
    /** {@code lane} is the thread's public {@code Lane}. */
    void threadStarted(Object lane);
  }

  private static final List<Observer> OBSERVERS = new CopyOnWriteArrayList<>();

  private ThreadStarts() {}

  public static void observe(Observer observer) {
    OBSERVERS.add(observer);
  }

  /** A call to the observer that is under way may still arrive. */
  public static void ignore(Observer observer) {
    OBSERVERS.remove(observer);
  }

  static void tell(LaneThreads laneThreads) {
    Object lane = laneThreads.front;
    if (lane != null && !OBSERVERS.isEmpty()) {
      try {
        OBSERVERS.forEach(observer -> observer.threadStarted(lane));
      } catch (VirtualMachineError noRoom) {
        // The thread must do its jobs all the same.
      }
    }
  }
}
