package io.phaseloop.internal.engine;

import org.jspecify.annotations.Nullable;

/**
 * Where an adapter notes whose work a loop is doing, so that the watchdog can name a stall's route.
 * The loop's thread writes. The watchdog reads before and after it takes the loop's stack, which
 * stops that thread and so makes its plain writes visible.
 */
public final class CurrentRoute {
  /** The subscriber of Reactor's context writes, which {@link Source#ownerAfter} counts. */
  public static final String CONTEXT_WRITE =
      "reactor.core.publisher.FluxContextWrite$ContextWriteSubscriber";

  /** One request. */
  public interface Route {
    /** Its method and pattern, or null if they are not known yet. Any thread. */
    @Nullable String routeName();
  }

  /** Work that may belong to a request. */
  public interface Source {
    /** Null unless it belongs to a request that is still open. Any thread. */
    @Nullable Route route();

    /** Whose work its signals are after this many of Reactor's context writes. Any thread. */
    default Owner ownerAfter(int contextWrites) {
      return Owner.SAME_REQUEST;
    }
  }

  /** Whose work follows a source's. */
  public enum Owner {
    SAME_REQUEST,
    OTHER,
    UNKNOWN
  }

  /**
   * Holds the current source, and is replaced every few milliseconds so that it stays young. Under
   * G1, storing a new object in an old one costs a memory fence, which showed in every request.
   */
  private static final class Cell {
    @Nullable Source source;
  }

  private Cell cell = new Cell();
  private volatile @Nullable Upcoming upcoming;

  /** Makes a source current. Returns the previous one, to be passed here when the work is done. */
  public @Nullable Source enter(@Nullable Source inner) {
    Cell own = cell;
    Source outer = own.source;
    own.source = inner;
    return outer;
  }

  public @Nullable Source source() {
    return cell.source;
  }

  /**
   * Names the request whose handler has just returned, for a server that does not know the route
   * while the handler runs.
   */
  public void handlerReturned(Route route) {
    Upcoming waiting = upcoming;
    if (waiting != null) {
      upcoming = null;
      waiting.route = route;
    }
  }

  /** A placeholder that the next {@link #handlerReturned} fills in. For the watchdog's thread. */
  public Upcoming upcoming() {
    Upcoming waiting = upcoming;
    if (waiting == null) {
      waiting = new Upcoming();
      upcoming = waiting;
    }
    return waiting;
  }

  /** The loop calls it between two callbacks, once for each look of the watchdog's. */
  public void betweenCallbacks() {
    // A handler that threw has left its placeholder empty, and the next handler must not fill it.
    upcoming = null;
    if (cell.source == null) {
      cell = new Cell();
    }
  }

  /** A route that is known only once its handler has returned. */
  public static final class Upcoming implements Route {
    private volatile @Nullable Route route;

    public boolean isKnown() {
      return route != null;
    }

    @Override
    public @Nullable String routeName() {
      Route known = route;
      return known == null ? null : known.routeName();
    }
  }
}
