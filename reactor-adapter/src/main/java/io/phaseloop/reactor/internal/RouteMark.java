package io.phaseloop.reactor.internal;

import io.phaseloop.internal.engine.CurrentRoute;
import io.phaseloop.internal.engine.CurrentRoute.Owner;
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
 * A subscriber that passes each signal on, and for the length of that call is the loop's {@link
 * CurrentRoute.Source}. Its request is in the Reactor context, and is looked up only for a stall.
 *
 * <p>The watchdog knows this class and those inside it by name, as frames of a stack.
 */
public class RouteMark<T> implements CoreSubscriber<T>, Scannable, CurrentRoute.Source {
  /** Bounds the watchdog's walk through a pipeline. */
  private static final int MOST_STEPS = 500;

  final CoreSubscriber<? super T> actual;

  RouteMark(CoreSubscriber<? super T> actual) {
    this.actual = actual;
  }

  /** Makes the work that produces this response count as that of a request with this name. */
  public static <T> Mono<T> request(Mono<T> response, Supplier<@Nullable String> name) {
    Engine engine = Engine.current();
    if (engine != null
        && engine.currentRoute().source() instanceof Request<?> known
        && known.name == null
        && known.isSubscribing) {
      known.name = name; // Reactor Netty's request is marked already, and only lacks this name.
      return response;
    }
    return new Mono<>() {
      @Override
      public void subscribe(CoreSubscriber<? super T> subscriber) {
        new Request<T>(subscriber, name).subscribeTo(response);
      }
    };
  }

  /**
   * The open request that a subscriber works for. The tasks that Reactor's operators schedule are
   * subscribers too, or can tell theirs. Null for any other object.
   */
  public static CurrentRoute.@Nullable Route routeOf(@Nullable Object work) {
    Request<?> request = requestOf(subscriberOf(work));
    return request == null ? null : request.route();
  }

  /**
   * Follows the subscribers downstream of some work, and checks that each has its request. Only a
   * {@link Scannable} one tells its next, and some drivers' are not.
   */
  @SuppressWarnings("ReferenceEquality") // A request is the same one only by identity.
  public static Owner ownerAfter(@Nullable Object work, int contextWrites) {
    Object subscriber = subscriberOf(work);
    Request<?> own = requestOf(subscriber);
    int left = contextWrites;
    for (int steps = 0; left > 0 && subscriber != own; steps++) {
      if (subscriber != null
          && subscriber.getClass().getName().equals(CurrentRoute.CONTEXT_WRITE)) {
        left--;
      }
      subscriber = Scannable.from(subscriber).scanUnsafe(Attr.ACTUAL);
      if (subscriber == null || steps == MOST_STEPS) {
        return Owner.UNKNOWN;
      } else if (requestOf(subscriber) != own) {
        return Owner.OTHER;
      }
    }
    return Owner.SAME_REQUEST;
  }

  private static @Nullable Object subscriberOf(@Nullable Object work) {
    return !(work instanceof CoreSubscriber) && work instanceof Scannable task
        ? task.scanUnsafe(Attr.ACTUAL)
        : work;
  }

  private static @Nullable Request<?> requestOf(@Nullable Object subscriber) {
    return subscriber instanceof CoreSubscriber<?> known
        ? known.currentContext().getOrDefault(Request.class, null)
        : null;
  }

  @Override
  public Owner ownerAfter(int contextWrites) {
    return ownerAfter(this, contextWrites);
  }

  @Override
  public CurrentRoute.@Nullable Route route() {
    return routeOf(actual);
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

    // The watchdog reads these too. They are not volatile, since a stale value only loses a name.
    private @Nullable Supplier<@Nullable String> name;
    private boolean isSubscribing;
    private boolean isOver;
    private @Nullable Subscription upstream;

    /** Without a name, {@code actual} is Reactor Netty's request, and the name is taken from it. */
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

    /** Users log contexts, which must not show the request's query. */
    @Override
    public String toString() {
      return "phaseloop's route";
    }
  }
}
