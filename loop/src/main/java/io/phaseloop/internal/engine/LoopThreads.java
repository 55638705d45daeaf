package io.phaseloop.internal.engine;

import java.util.ServiceLoader;

/** Lets libraries learn, before the first loop runs, that loops' threads must not block. */
public final class LoopThreads {
  /** A service that an adapter provides. */
  public interface Marker {
    /** Teaches the adapter's library about {@link Engine#isLoopThread}. */
    void mark();
  }

  static {
    ServiceLoader.load(Marker.class, LoopThreads.class.getClassLoader()).forEach(Marker::mark);
  }

  private LoopThreads() {}

  /** Runs the markers, the first time. */
  public static void announce() {
    // Initialising the class has done it.
  }
}
