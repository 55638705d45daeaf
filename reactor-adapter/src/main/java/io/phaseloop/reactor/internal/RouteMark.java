package io.phaseloop.reactor.internal;

import io.phaseloop.internal.engine.CurrentRoute;
import io.phaseloop.internal.engine.Engine;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CorePublisher;
import reactor.core.CoreSubscriber;
import reactor.core.Scannable;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/**
 * Passes signals on, and meanwhile is the loop's {@link CurrentRoute.Source}. The request is in the
 * subscriber's context, where only the watchdog ever looks it up.
 *
 * <p>The watchdog knows this class and those inside it by name, as frames of a stack.
 */
public class RouteMark<T> implements CoreSubscriber<T>, Scannable, CurrentRoute.Source {
  final CoreSubscriber<? super T> actual;

  RouteMark(CoreSubscriber<? super T> actual) {
    this.actual = actual;
  }

  /** Makes all work for this response a request's, with this name. */
  public static <T> Mono<T> request(Mono<T> response, Supplier<@Nullable String> name) {
    Engine engine = Engine.current();
    if (engine != null
        && engine.currentRoute().source() instanceof Request<?> known
        && known.name == null
        && known.isSubscribing) {
      known.name = name; // Reactor Netty's request, which a framework can name better.
      return response;
    }
    return new Mono<>() {
      @Override
      public void subscribe(CoreSubscriber<? super T> subscriber) {
        new Request<T>(subscriber, name).subscribeTo(response);
      }
    };
  }

  @Override
  public CurrentRoute.@Nullable Route route() {
    Request<?> request = currentContext().getOrDefault(Request.class, null);
    return request == null ? null : request.route();
  }

  @Override
  public Context currentContext() {
    return actual.currentContext();
  }

  @Override
  public void onSubscribe(Subscription subscription) {
    actual.onSubscribe(subscription);
  }

  @Override
  public final void onNext(T value) {
    Engine engine = Engine.current();
    CurrentRoute.Source outer = enter(engine, this);
    try {
      actual.onNext(value);
    } finally {
      enter(engine, outer);
    }
  }

  @Override
  public final void onError(Throwable error) {
    Engine engine = Engine.current();
    CurrentRoute.Source outer = enter(engine, this);
    try {
      ending();
      actual.onError(error);
    } finally {
      enter(engine, outer);
    }
  }

  @Override
  public final void onComplete() {
    Engine engine = Engine.current();
    CurrentRoute.Source outer = enter(engine, this);
    try {
      ending();
      actual.onComplete();
    } finally {
      enter(engine, outer);
    }
  }

  void ending() {}

  @Override
  @SuppressWarnings("rawtypes") // The interface has it so.
  public @Nullable Object scanUnsafe(Attr key) {
    return Attr.ACTUAL.equals(key) ? actual : null;
  }

  private static CurrentRoute.@Nullable Source enter(
      @Nullable Engine engine, CurrentRoute.@Nullable Source source) {
    return engine == null ? null : engine.currentRoute().enter(source);
  }

  /** The last subscriber of a response. It puts itself into the context of all the others. */
  static final class Request<T> extends RouteMark<T> implements Subscription, CurrentRoute.Route {
    private final Context context;

    // Plain, since the watchdog can do with a late value.
    private @Nullable Supplier<@Nullable String> name;
    private boolean isSubscribing;
    private boolean isOver;
    private @Nullable Subscription upstream;

    /** With no name, the subscriber is Reactor Netty's request. */
    Request(CoreSubscriber<? super T> actual, @Nullable Supplier<@Nullable String> name) {
      super(actual);
      this.name = name;
      this.context = actual.currentContext().put(Request.class, this);
    }

    void subscribeTo(CorePublisher<T> response) {
      Engine engine = Engine.current();
      if (engine != null && name == null) {
        engine.currentRoute().handlerReturned(this);
      }
      CurrentRoute.Source outer = enter(engine, this);
      isSubscribing = true;
      try {
        response.subscribe(this);
      } finally {
        isSubscribing = false;
        enter(engine, outer);
      }
    }

    /** What outlives a request, such as a connection that it opened, may work for others. */
    @Override
    public CurrentRoute.@Nullable Route route() {
      return isOver && !isSubscribing ? null : this;
    }

    @Override
    public @Nullable String routeName() {
      Supplier<@Nullable String> given = name;
      return given != null ? given.get() : NettyRoutes.nameOf(actual);
    }

    @Override
    public Context currentContext() {
      return context;
    }

    @Override
    public void onSubscribe(Subscription subscription) {
      upstream = subscription;
      actual.onSubscribe(this);
    }

    @Override
    public void request(long count) {
      if (upstream != null) {
        upstream.request(count);
      }
    }

    @Override
    public void cancel() {
      isOver = true;
      if (upstream != null) {
        upstream.cancel();
      }
    }

    @Override
    void ending() {
      isOver = true;
    }

    /** Contexts get logged, and the request's own text has its query. */
    @Override
    public String toString() {
      return "phaseloop's route";
    }
  }
}
