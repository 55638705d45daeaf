package io.phaseloop.reactor.internal;

import io.phaseloop.LoopGroup;
import io.phaseloop.internal.config.Settings;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.CoreSubscriber;
import reactor.core.Fuseable;
import reactor.core.Scannable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxOperator;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;

/**
 * Puts a {@link RouteMark} at the end of each Reactor Netty response, and after each operator
 * through which a pipeline resumes in a later callback: a driver's reply, a timer, a scheduler. All
 * other operators stay as they are, and cost a few comparisons of their class. Thread-safe.
 */
final class RouteHook {
  private static final String KEY = "io.phaseloop.routes";

  // Reactor's operator classes are not public, so they are found by name. Each is a constant of its
  // own, which the JIT compares with an operator's header or folds away. Looking each operator up
  // in a set would take 3% of a WebFlux request's time.
  private static final Class<?> MONO_CREATE = operator("MonoCreate");
  private static final Class<?> MONO_FROM_PUBLISHER = operator("MonoFromPublisher");
  private static final Class<?> MONO_SOURCE = operator("MonoSource");
  private static final Class<?> MONO_FUTURE = operator("MonoCompletionStage");
  private static final Class<?> MONO_CACHE = operator("MonoCacheTime");
  private static final Class<?> MONO_DELAY = operator("MonoDelay");
  private static final Class<?> MONO_DELAY_ELEMENT = operator("MonoDelayElement");
  private static final Class<?> MONO_PUBLISH_ON = operator("MonoPublishOn");
  private static final Class<?> MONO_SUBSCRIBE_ON = operator("MonoSubscribeOn");
  private static final Class<?> MONO_CALL_ON = operator("MonoSubscribeOnCallable");
  private static final Class<?> MONO_VALUE_ON = operator("MonoSubscribeOnValue");
  private static final Class<?> MONO_DEFER = operator("MonoDeferContextual");
  private static final Class<?> FLUX_CREATE = operator("FluxCreate");
  private static final Class<?> FLUX_SOURCE = operator("FluxSource");
  private static final Class<?> FLUX_INTERVAL = operator("FluxInterval");
  private static final Class<?> FLUX_SUBSCRIBE_ON = operator("FluxSubscribeOn");
  private static final Class<?> FLUX_PUBLISH_ON = operator("FluxPublishOn");
  private static final Class<?> FLUX_CALL_ON = operator("FluxSubscribeOnCallable");
  private static final Class<?> FLUX_VALUE_ON = operator("FluxSubscribeOnValue");
  private static final Class<?> FLUX_MAP = operator("FluxMap");

  // With automatic context propagation, these stand in front of other libraries' publishers.
  private static final Class<?> MONO_RESTORING = operator("MonoContextWriteRestoringThreadLocals");
  private static final Class<?> FLUX_RESTORING = operator("FluxContextWriteRestoringThreadLocals");

  private static final Class<?> INBOUND = named("reactor.netty.channel.FluxReceive");
  private static final Class<?> REQUEST = named("reactor.netty.http.server.HttpServerOperations");

  /** The open loops that servers run on. Guarded by the class. */
  private static final Set<LoopGroup> SERVING = new HashSet<>();

  private RouteHook() {}

  /** Unless it is switched off, keeps the hook installed until a server's loops have ended. */
  static void installWhileOpen(LoopGroup loops) {
    if (Settings.STALL_ROUTES.get() && add(loops)) {
      var unused = loops.asNetty().terminationFuture().addListener(ended -> remove(loops));
    }
  }

  private static synchronized boolean add(LoopGroup loops) {
    Hooks.onEachOperator(KEY, hook());
    return SERVING.add(loops);
  }

  private static synchronized void remove(LoopGroup loops) {
    SERVING.remove(loops);
    if (SERVING.isEmpty()) {
      Hooks.resetOnEachOperator(KEY);
    }
  }

  /**
   * The hook takes plain objects, to avoid a cast to {@code Publisher}. Before JDK 23 a class
   * caches only the last interface that it was tested for, so that cast would slow Reactor's own
   * next test.
   */
  @SuppressWarnings("unchecked") // It gives a publisher for a publisher.
  private static Function<Publisher<Object>, Publisher<Object>> hook() {
    Function<Object, Object> hook = RouteHook::mark;
    return (Function<Publisher<Object>, Publisher<Object>>) (Function<?, ?>) hook;
  }

  @SuppressWarnings("unchecked") // Reactor's hooks see every operator as one of objects.
  private static Object mark(Object operator) {
    if (operator instanceof Mono) {
      return markMono((Mono<Object>) operator);
    }
    return operator instanceof Flux ? markFlux((Flux<Object>) operator) : operator;
  }

  private static Mono<Object> markMono(Mono<Object> operator) {
    Class<?> type = operator.getClass();
    // Reactor Netty defers each response, and subscribes its request to that.
    boolean mayBeResponse = type == MONO_DEFER;
    boolean isMarked =
        mayBeResponse
            || type == MONO_CREATE
            || type == MONO_FROM_PUBLISHER
            || type == MONO_SOURCE
            || type == MONO_FUTURE
            || type == MONO_CACHE
            || type == MONO_DELAY
            || type == MONO_DELAY_ELEMENT
            || type == MONO_PUBLISH_ON
            || type == MONO_SUBSCRIBE_ON
            || type == MONO_CALL_ON
            || type == MONO_VALUE_ON
            || type == MONO_RESTORING;
    return isMarked ? new MarkedMono(operator, mayBeResponse) : operator;
  }

  private static Flux<Object> markFlux(Flux<Object> operator) {
    Class<?> type = operator.getClass();
    if (type == FLUX_PUBLISH_ON || type == FLUX_CALL_ON || type == FLUX_VALUE_ON) {
      return new MarkedPublishOn(operator);
    }
    boolean isMarked =
        type == FLUX_CREATE
            || type == FLUX_SOURCE
            || type == FLUX_INTERVAL
            || type == FLUX_SUBSCRIBE_ON
            || type == FLUX_RESTORING
            || (type == FLUX_MAP && mapsInbound((FluxOperator<?, ?>) operator));
    return isMarked ? new MarkedFlux(operator) : operator;
  }

  /** Reactor Netty's inbound stream never passes the hook, but it is always followed by a map. */
  private static boolean mapsInbound(FluxOperator<?, ?> map) {
    return INBOUND.isInstance(map.scanUnsafe(Scannable.Attr.PARENT));
  }

  private static Class<?> operator(String name) {
    return named("reactor.core.publisher." + name);
  }

  /** If the library lacks the class, one that no object has. */
  private static Class<?> named(String name) {
    try {
      return Class.forName(name, false, RouteHook.class.getClassLoader());
    } catch (ClassNotFoundException absent) {
      return Void.class;
    }
  }

  /** Scanning goes to the operator, so that Reactor treats and shows it as it would unmarked. */
  private static final class MarkedMono extends Mono<Object> implements Scannable {
    private final Mono<Object> source;
    private final boolean onlyForRequests;

    MarkedMono(Mono<Object> source, boolean onlyForRequests) {
      this.source = source;
      this.onlyForRequests = onlyForRequests;
    }

    @Override
    public void subscribe(CoreSubscriber<? super Object> actual) {
      if (!onlyForRequests) {
        source.subscribe(new RouteMark<>(actual));
      } else if (REQUEST.isInstance(actual)) {
        new RouteMark.Request<Object>(actual, null).subscribeTo(source);
      } else {
        source.subscribe(actual);
      }
    }

    @Override
    @SuppressWarnings("rawtypes") // The interface has it so.
    public @Nullable Object scanUnsafe(Attr key) {
      return Scannable.from(source).scanUnsafe(key);
    }

    @Override
    public String stepName() {
      return Scannable.from(source).stepName();
    }

    @Override
    public String toString() {
      return source.toString();
    }
  }

  private static class MarkedFlux extends Flux<Object> implements Scannable {
    final Flux<Object> source;

    MarkedFlux(Flux<Object> source) {
      this.source = source;
    }

    @Override
    public void subscribe(CoreSubscriber<? super Object> actual) {
      source.subscribe(new RouteMark<>(actual));
    }

    @Override
    public int getPrefetch() {
      return source.getPrefetch();
    }

    @Override
    @SuppressWarnings("rawtypes") // The interface has it so.
    public @Nullable Object scanUnsafe(Attr key) {
      return Scannable.from(source).scanUnsafe(key);
    }

    @Override
    public String stepName() {
      return Scannable.from(source).stepName();
    }

    @Override
    public String toString() {
      return source.toString();
    }
  }

  /**
   * The next operator may take the items straight from this one's queue, as it would unmarked: the
   * mark passes the subscription on as it is. Bulk work goes through {@code publishOn}, so its
   * items pay for a mark only within a request.
   */
  private static final class MarkedPublishOn extends MarkedFlux implements Fuseable {
    MarkedPublishOn(Flux<Object> source) {
      super(source);
    }

    @Override
    public void subscribe(CoreSubscriber<? super Object> actual) {
      source.subscribe(RouteMark.routeOf(actual) == null ? actual : new RouteMark<>(actual));
    }
  }
}
