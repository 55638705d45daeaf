package io.phaseloop.reactor.spring;

import static java.util.Objects.requireNonNull;

import io.phaseloop.http.LoadShedding;
import io.phaseloop.internal.config.Settings;
import io.phaseloop.reactor.internal.ServerShedding;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationContextAware;
import org.springframework.util.ReflectionUtils;
import reactor.netty.http.server.HttpServer;

/**
 * Adds load shedding to this context's Netty server factory. A separate management server has
 * another context, and so is left alone. The factory and its customizers are in other packages in
 * Boot 3.5 than in Boot 4, so they are reached by reflection.
 */
final class WebServerShedding
    implements BeanPostProcessor, ApplicationContextAware, SmartInitializingSingleton {
  private static final String FACTORY = "NettyReactiveWebServerFactory";

  private @Nullable ApplicationContext context;

  /** Null if off. Actuator's paths are added once its beans exist, before the server listens. */
  private volatile @Nullable LoadShedding policy;

  /** Not a constructor's argument, for the reason that {@link SwapInPostProcessor} gives. */
  @Override
  public void setApplicationContext(ApplicationContext context) {
    this.context = context;
    if (SpringSettings.isEnabled(context.getEnvironment())) {
      Binder binder = Binder.get(context.getEnvironment());
      String delay = binder.bind(Settings.OVERLOAD_MAX_DELAY.name(), String.class).orElse(null);
      String[] exempt =
          binder
              .bind(Settings.OVERLOAD_EXEMPT.name(), Bindable.listOf(String.class))
              .orElseGet(List::of)
              .stream()
              .filter(path -> !path.isBlank())
              .toArray(String[]::new);
      policy =
          Settings.OVERLOAD_MAX_DELAY
              .parse(delay)
              .map(limit -> LoadShedding.after(limit).exempt(exempt))
              .orElse(null);
    }
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    LoadShedding given = policy;
    for (Class<?> type = bean.getClass();
        given != null && type != null;
        type = type.getSuperclass()) {
      if (type.getName().startsWith("org.springframework.")
          && type.getSimpleName().equals(FACTORY)) {
        Duration maxDelay = given.maxDelay();
        customize(bean, type, server -> ServerShedding.addTo(server, maxDelay, this::isExempt));
      }
    }
    return bean;
  }

  @Override
  public void afterSingletonsInstantiated() {
    LoadShedding given = policy;
    if (given != null) {
      policy = given.exempt(ActuatorPaths.of(requireNonNull(context)).toArray(new String[0]));
    }
  }

  private boolean isExempt(String target) {
    return requireNonNull(policy).isExempt(target);
  }

  private static void customize(Object factory, Class<?> type, UnaryOperator<HttpServer> change) {
    try {
      Class<?> customizer =
          Class.forName(
              type.getPackageName() + ".NettyServerCustomizer", false, type.getClassLoader());
      Object customizers = Array.newInstance(customizer, 1);
      MethodType apply = MethodType.genericMethodType(1);
      Array.set(
          customizers,
          0,
          MethodHandleProxies.asInterfaceInstance(
              customizer,
              MethodHandles.publicLookup()
                  .findVirtual(UnaryOperator.class, "apply", apply)
                  .bindTo(change)));
      Method add = type.getMethod("addServerCustomizers", customizers.getClass());
      ReflectionUtils.invokeMethod(add, factory, customizers);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(
          Settings.OVERLOAD_MAX_DELAY.name() + " cannot be applied to " + type.getName(), e);
    }
  }
}
