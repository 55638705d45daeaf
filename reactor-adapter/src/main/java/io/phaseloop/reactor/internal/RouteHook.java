package io.phaseloop.reactor.internal;

import io.phaseloop.LoopGroup;
import io.phaseloop.internal.config.Settings;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.CoreSubscriber;
import reactor.core.Scannable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;

/**
 * Puts a {@link RouteMark} at the end of each Reactor Netty response, and after each operator
 * through which a pipeline resumes in a later callback: a driver's reply, a timer, a scheduler. All
 * other operators stay as they are, and cost a look-up of their class. Thread-safe.
 */
final class RouteHook {
  private static final String KEY = "io.phaseloop.routes";
  private static final String OPERATORS = "reactor.core.publisher.";

  private static final Set<String> RESUMING =
      Set.of(
          "MonoCreate",
          "FluxCreate",
          "MonoFromPublisher",
          "MonoSource",
          "FluxSource",
          "MonoCompletionStage",
          "MonoCacheTime",
          "MonoDelay",
          "MonoDelayElement",
          "FluxInterval",
          "MonoPublishOn",
          "MonoSubscribeOn",
          "MonoSubscribeOnCallable",
          "MonoSubscribeOnValue",
          "FluxSubscribeOn",
          // With automatic context propagation, these stand in front of foreign publishers.
          "MonoContextWriteRestoringThreadLocals",
          "FluxContextWriteRestoringThreadLocals");

  private enum Role {
    NONE,
    RESUMES,
    /** Reactor Netty maps each inbound stream, which is not assembled through the hook itself. */
    MAP,
    INBOUND,
    /** Reactor Netty defers each response, and subscribes its request to that. */
    DEFER,
    REQUEST
  }

  private static final ClassValue<Integer> ROLES =
      new ClassValue<>() {
        /** A number, since one of our objects would tie our class loader to Reactor's classes. */
        @Override
        @SuppressWarnings("EnumOrdinal")
        protected Integer computeValue(Class<?> type) {
          return roleOf(type.getName()).ordinal();
        }
      };

  private static final Role[] BY_NUMBER = Role.values();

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
   * The hook takes plain objects. Before JDK 23, a cast of each operator to {@code Publisher}
   * evicts the interface that Reactor tests next from its class's cache, which costs more than all
   * the rest.
   */
  @SuppressWarnings("unchecked") // It gives a publisher for a publisher.
  private static Function<Publisher<Object>, Publisher<Object>> hook() {
    Function<Object, Object> hook = RouteHook::mark;
    return (Function<Publisher<Object>, Publisher<Object>>) (Function<?, ?>) hook;
  }

  @SuppressWarnings("unchecked") // Reactor's hooks see every operator as one of objects.
  private static Object mark(Object operator) {
    Role role = role(operator);
    if (role == Role.NONE || (role == Role.MAP && !mapsInbound(operator))) {
      return operator;
    }
    return operator instanceof Mono
        ? new MarkedMono((Mono<Object>) operator, role == Role.DEFER)
        : new MarkedFlux((Flux<Object>) operator);
  }

  private static boolean mapsInbound(Object map) {
    Object source = ((Scannable) map).scanUnsafe(Scannable.Attr.PARENT);
    return source != null && role(source) == Role.INBOUND;
  }

  private static Role role(Object object) {
    return BY_NUMBER[ROLES.get(object.getClass())];
  }

  private static Role roleOf(String type) {
    return switch (type) {
      case OPERATORS + "FluxMap" -> Role.MAP;
      case OPERATORS + "MonoDeferContextual" -> Role.DEFER;
      case "reactor.netty.channel.FluxReceive" -> Role.INBOUND;
      case "reactor.netty.http.server.HttpServerOperations" -> Role.REQUEST;
      default ->
          type.startsWith(OPERATORS) && RESUMING.contains(type.substring(OPERATORS.length()))
              ? Role.RESUMES
              : Role.NONE;
    };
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
      } else if (role(actual) == Role.REQUEST) {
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

  private static final class MarkedFlux extends Flux<Object> implements Scannable {
    private final Flux<Object> source;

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
}
