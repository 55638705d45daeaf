package io.phaseloop.reactor.internal;

import io.phaseloop.internal.watch.Routes;
import java.lang.reflect.Field;
import org.jspecify.annotations.Nullable;
import reactor.netty.http.server.HttpServerRequest;

/** Names a Reactor Netty request after the route that it matched, or else after its path. */
final class NettyRoutes {
  private NettyRoutes() {}

  static String nameOf(Object operations) {
    HttpServerRequest request = (HttpServerRequest) operations;
    // No method tells the pattern. The predicate that matched is kept to resolve the parameters.
    return read(read(request, "paramsResolver"), "uri") instanceof String pattern
        ? Routes.ofPattern(request.method().name(), pattern)
        : Routes.ofTarget(request.method().name(), request.uri());
  }

  private static @Nullable Object read(@Nullable Object owner, String name) {
    if (owner == null || !owner.getClass().getName().startsWith("reactor.netty.")) {
      return null;
    }
    try {
      Field field = owner.getClass().getDeclaredField(name);
      return field.trySetAccessible() ? field.get(owner) : null;
    } catch (ReflectiveOperationException otherKind) {
      return null;
    }
  }
}
