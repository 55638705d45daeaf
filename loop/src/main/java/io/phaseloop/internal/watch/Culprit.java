package io.phaseloop.internal.watch;

import io.phaseloop.internal.engine.CurrentRoute.Route;
import org.jspecify.annotations.Nullable;

/**
 * The method and route that a loop was found in at one moment. Thread-safe. It holds its request
 * until the stall is over, since the route may be chosen only after a slow filter.
 */
public final class Culprit {
  private final long atNanos;
  private final String method;
  private final String shortMethod;

  // Guarded by this object.
  private @Nullable Route request;
  private @Nullable String route;

  Culprit(long atNanos, StackTraceElement[] stack, @Nullable Route request) {
    this.atNanos = atNanos;
    this.method = CallbackNames.ofAnyone(stack);
    this.shortMethod = method.replaceFirst("\\(.*", "").replaceFirst("[^ ]*\\.(?=[^.]*\\.)", "");
    this.request = request;
    this.route = request == null ? null : request.routeName();
  }

  public long atNanos() {
    return atNanos;
  }

  /** Such as {@code com.shop.Orders.load(Orders.java:31) for GET /orders/{id}}. */
  public String name() {
    return withRoute(method, route());
  }

  /** Without the package and the line. */
  public String shortName() {
    return withRoute(shortMethod, route());
  }

  static String withRoute(String method, @Nullable String route) {
    return route == null ? method : method + " for " + route;
  }

  String method() {
    return method;
  }

  synchronized @Nullable String route() {
    if (route == null && request != null) {
      route = request.routeName();
    }
    return route;
  }

  synchronized void releaseRequest() {
    route();
    request = null;
  }
}
