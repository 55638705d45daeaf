package io.phaseloop.reactor.spring;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContext;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** The paths at which an application's server answers Actuator's requests and health probes. */
final class ActuatorPaths {
  private static final String ENDPOINTS =
      "org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints";
  private static final String ON_SERVER = "server:";

  private ActuatorPaths() {}

  static List<String> of(ApplicationContext context) {
    Binder binder = Binder.get(context.getEnvironment());
    List<String> paths = new ArrayList<>(List.of("/livez", "/readyz"));
    String base =
        binder
            .bind("management.endpoints.web.base-path", String.class)
            .orElseGet(() -> "/actuator");
    if (base.isBlank() || base.equals("/")) {
      paths.addAll(endpoints(context));
    } else {
      paths.add(base);
    }
    binder
        .bind("management.endpoint.health.group", Bindable.mapOf(String.class, String.class))
        .ifBound(
            groups -> {
              for (String value : groups.values()) {
                // Only a group's additional-path has this form.
                if (value.regionMatches(true, 0, ON_SERVER, 0, ON_SERVER.length())) {
                  paths.add(value.substring(ON_SERVER.length()));
                }
              }
            });
    String prefix = binder.bind("spring.webflux.base-path", String.class).orElseGet(() -> "");
    return paths.stream().map(path -> prefix.strip() + "/" + path).toList();
  }

  /** With no base path, the endpoints stand among the application's own routes. */
  private static List<String> endpoints(ApplicationContext context) {
    if (!ClassUtils.isPresent(ENDPOINTS, context.getClassLoader())) {
      return List.of();
    }
    Class<?> type = ClassUtils.resolveClassName(ENDPOINTS, context.getClassLoader());
    Method allPaths = ClassUtils.getMethod(type, "getAllPaths");
    return context.getBeansOfType(type).values().stream()
        .map(bean -> (Collection<?>) requireNonNull(ReflectionUtils.invokeMethod(allPaths, bean)))
        .flatMap(Collection::stream)
        .map(String::valueOf)
        .toList();
  }
}
