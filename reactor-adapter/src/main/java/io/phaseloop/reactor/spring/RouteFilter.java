package io.phaseloop.reactor.spring;

import io.phaseloop.internal.config.Settings;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.watch.Routes;
import io.phaseloop.reactor.internal.RouteMark;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;

/**
 * Names a request after the pattern that WebFlux or Spring Cloud Gateway matched. The name is
 * worked out only for a stall, on the watchdog's thread.
 */
final class RouteFilter implements WebFilter, Ordered {
  private static final String PATTERN =
      "org.springframework.web.reactive.HandlerMapping.bestMatchingPattern";
  private static final String GATEWAY =
      "org.springframework.cloud.gateway.support.ServerWebExchangeUtils.";

  private final boolean isOn = Settings.ENABLED.get() && Settings.STALL_ROUTES.get();

  @Override
  public int getOrder() {
    return HIGHEST_PRECEDENCE;
  }

  @Override
  public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
    Mono<Void> response = chain.filter(exchange);
    return isOn && Engine.current() != null
        ? RouteMark.request(response, () -> nameOf(exchange))
        : response;
  }

  private static @Nullable String nameOf(ServerWebExchange exchange) {
    Object pattern = exchange.getAttribute(PATTERN);
    String matched =
        pattern != null ? pattern.toString() : gatewayPattern(exchange.getAttributes());
    return matched == null
        ? null
        : Routes.ofPattern(exchange.getRequest().getMethod().name(), matched);
  }

  /** A route with no path predicate is named after its id. */
  private static @Nullable String gatewayPattern(Map<String, Object> attributes) {
    Object route = attributes.get(GATEWAY + "gatewayRoute");
    if (route == null) {
      return null;
    }
    try {
      Object id = route.getClass().getMethod("getId").invoke(route);
      Object path = attributes.get(GATEWAY + "gatewayPredicateMatchedPathAttr");
      // The path may be that of an earlier route, whose other predicates failed.
      Object itsRoute = attributes.get(GATEWAY + "gatewayPredicateMatchedPathRouteIdAttr");
      return path != null && id.equals(itsRoute) ? path.toString() : "route " + id;
    } catch (ReflectiveOperationException unknownGateway) {
      return null;
    }
  }
}
