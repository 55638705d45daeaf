package io.phaseloop.reactor.internal;

import io.phaseloop.internal.watch.Routes;
import org.jspecify.annotations.Nullable;
import reactor.netty.http.server.HttpServerRequest;

/** Names a Reactor Netty request after the route that it matched, or else after its path. */
final class NettyRoutes {
  private NettyRoutes() {}

  static String nameOf(Object operations) {
    HttpServerRequest request = (HttpServerRequest) operations;
    String pattern = patternOf(request);
    return pattern != null
        ? Routes.ofPattern(request.method().name(), pattern)
        : Routes.ofTarget(request.method().name(), request.uri());
  }

  private static @Nullable String patternOf(HttpServerRequest request) {
    try {
      Object matched =
          PrivateMember.MATCHED_PREDICATE.isIn(request)
              ? PrivateMember.MATCHED_PREDICATE.getOrNull(request)
              : null;
      return PrivateMember.PREDICATE_PATTERN.isIn(matched)
          ? (String) PrivateMember.PREDICATE_PATTERN.getOrNull(matched)
          : null;
    } catch (PrivateMember.UnreachableException unknownVersion) {
      return null;
    }
  }
}
