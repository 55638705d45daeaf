package io.phaseloop.internal.engine;

import io.netty.channel.Channel;
import java.util.List;
import java.util.ServiceLoader;

/** Lets libraries learn, before the first loop runs, that loops' threads must not block. */
public final class LoopThreads {
  /** A service that an adapter provides. */
  public interface Marker {
    /**
     * Makes the adapter's library refuse to block wherever {@link Engine#refusesBlocking} says so.
     */
    void mark();

    /**
     * Sends errors that the library cannot deliver to anyone to {@code VirtualTime.current()}.
     * Returns a function that undoes this, to be run once. Calls overlap when tests run side by
     * side.
     */
    Runnable divertErrors();

    /**
     * Whether a client's connection waits in one of the library's pools.
     *
     * @param streamsHaveClosed whether it has carried streams, as of HTTP/2, and has none open
     */
    default boolean waitsInPool(Channel channel, boolean streamsHaveClosed) {
      return false;
    }
  }

  private static final List<Marker> MARKERS =
      ServiceLoader.load(Marker.class, LoopThreads.class.getClassLoader()).stream()
          .map(ServiceLoader.Provider::get)
          .toList();

  static {
    MARKERS.forEach(Marker::mark);
  }

  private LoopThreads() {}

  /** Runs the markers, the first time. */
  public static void announce() {
    // Initialising the class has done it.
  }

  static boolean waitsInPool(Channel channel, boolean streamsHaveClosed) {
    for (int i = 0; i < MARKERS.size(); i++) {
      if (MARKERS.get(i).waitsInPool(channel, streamsHaveClosed)) {
        return true;
      }
    }
    return false;
  }

  /** Readies the libraries for a test's loop, and returns what undoes that. */
  public static Runnable divertErrors() {
    MARKERS.forEach(Marker::mark); // An earlier test may have reset its library's hooks.
    List<Runnable> undos = MARKERS.stream().map(Marker::divertErrors).toList();
    return () -> undos.forEach(Runnable::run);
  }
}
