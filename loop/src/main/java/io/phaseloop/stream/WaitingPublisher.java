package io.phaseloop.stream;

import static java.util.Objects.requireNonNull;

import io.phaseloop.AbortSignal;
import io.phaseloop.Promise;
import io.phaseloop.Registration;
import io.phaseloop.Resolvers;
import io.phaseloop.internal.bridge.StreamSubscription;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Handle;
import io.phaseloop.internal.util.MemberList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscriber;

/**
 * A publisher of a stream or a promise that exists already. It keeps the loop alive until its first
 * subscriber comes, since that may be on its way from another thread. Any thread may subscribe.
 */
abstract class WaitingPublisher<T> extends Handle
    implements Publisher<T>, StreamSubscription.Opener<T> {
  final Engine engine;

  private WaitingPublisher(Engine engine) {
    super(engine);
    this.engine = engine;
    open();
  }

  static <T> Publisher<T> ofStream(ReadableStream<T> stream) {
    return new OfStream<>(stream);
  }

  static <T> Publisher<T> ofPromise(Promise<? extends @Nullable T> promise) {
    SharedWait<T> wait = new SharedWait<>(promise);
    return new WaitingPublisher<T>(Engine.require("Publishers.from")) {
      @Override
      ReadableStream<T> take() {
        release();
        return new PromiseStream<>(wait::join);
      }

      @Override
      public void skip() {
        release();
      }
    };
  }

  /** The stream for a subscriber that has come. */
  abstract ReadableStream<T> take();

  @Override
  public final StreamSubscription.Source<T> open(StreamSubscription<T> subscription) {
    return new SubscriberOutlet<>(take(), subscription);
  }

  @Override
  public String describe() {
    return "wait for a publisher's first subscriber";
  }

  @Override
  public void subscribe(Subscriber<? super T> subscriber) {
    StreamSubscription.subscribe(engine, this, subscriber);
  }

  /**
   * One wait for all subscribers. A promise cannot forget a callback, so one that stays pending
   * would otherwise keep every subscriber that has cancelled.
   */
  private static final class SharedWait<T> {
    private final Promise<? extends @Nullable T> promise;
    private final MemberList<Runnable> waiting = new MemberList<>();
    private boolean settled;

    /** Takes the rejection too, which is for subscribers, however late they come. */
    SharedWait(Promise<? extends @Nullable T> promise) {
      this.promise = promise;
      promise.whenSettled(value -> wake(), error -> wake());
    }

    Promise<? extends @Nullable T> join(AbortSignal cancelled) {
      if (settled) {
        return promise;
      }
      Resolvers<Boolean> woken = Promise.withResolvers();
      MemberList.Entry<Runnable> entry = waiting.add(() -> woken.resolve(true));
      Registration listening = cancelled.onAbort(reason -> entry.remove());
      return woken.promise().andFinally(listening::remove).thenCompose(now -> promise);
    }

    private void wake() {
      settled = true;
      waiting.snapshot().forEach(Runnable::run);
      waiting.clear();
    }
  }

  private static final class OfStream<T> extends WaitingPublisher<T> {
    private final ReadableStream<T> stream;
    private final OutcomeWatch watch;
    private final AtomicBoolean taken = new AtomicBoolean();

    /** An error that came before the subscriber, who may come after the loop has ended. */
    private volatile @Nullable Throwable earlyError;

    OfStream(ReadableStream<T> stream) {
      super(stream.engine);
      this.stream = stream;
      watch = new OutcomeWatch(stream, OutcomeWatch.Goal.READ_SIDE, this::overBeforeSubscriber);
      watch.takeError();
    }

    @Override
    public void subscribe(Subscriber<? super T> subscriber) {
      requireNonNull(subscriber, "subscriber must not be null (rule 1.9)");
      Throwable error =
          taken.compareAndSet(false, true)
              ? earlyError
              : new IllegalStateException(
                  "A stream can be subscribed to only once. To retry or repeat, open a new one"
                      + " for each subscriber with Publishers.defer, LoopFlux.read or"
                      + " LoopFlowable.read");
      if (error == null) {
        super.subscribe(subscriber);
      } else {
        StreamSubscription.refuse(engine, subscriber, error);
      }
    }

    @Override
    ReadableStream<T> take() {
      release();
      watch.cancel();
      return stream;
    }

    @Override
    public void skip() {
      stream.destroy();
    }

    private void overBeforeSubscriber(@Nullable Throwable error) {
      earlyError = error;
      release();
    }
  }
}
