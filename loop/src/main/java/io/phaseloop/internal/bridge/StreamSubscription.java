package io.phaseloop.internal.bridge;

import static java.util.Objects.requireNonNull;

import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Handle;
import io.phaseloop.internal.handoff.LoopTask;
import io.phaseloop.internal.util.Scope;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;

/**
 * The subscription through which a subscriber reads a stream. {@code request} and {@code cancel}
 * are for any thread, and hand over to the loop only when they come from outside and it has to act.
 * The rest belongs to the loop, where every signal but {@code onSubscribe} is sent.
 */
public final class StreamSubscription<T> extends Handle implements Subscription {
  private final Engine engine;
  private final @Nullable Scope scope = Scope.current();

  /** The sum of all requests, which saturates. */
  private final AtomicLong requested = new AtomicLong();

  /** Set by the loop when demand has run out. Whoever clears it must have the loop look again. */
  private final AtomicBoolean parked = new AtomicBoolean();

  /** Null after a cancel or the last signal: rule 3.13. */
  private volatile @Nullable Subscriber<? super T> subscriber;

  /** A request that broke rule 3.9. */
  private volatile @Nullable Throwable misuse;

  private final Runnable review = this::review;
  private @Nullable Source<T> source;
  private long emitted;

  /** The last value seen in {@link #requested}. */
  private long allowed;

  private StreamSubscription(Engine engine, Subscriber<? super T> subscriber) {
    super(engine);
    this.engine = engine;
    this.subscriber = requireNonNull(subscriber, "subscriber must not be null (rule 1.9)");
  }

  /** A readable stream, as its subscription controls it. The loop's thread only. */
  public interface Source<T> {
    /** Starts the flow of chunks to {@link StreamSubscription#accept}. */
    void attach();

    void block();

    void unblock();

    /** Closes the stream and the stages before it. */
    void cancel();

    void discard(T chunk);
  }

  /** Where a subscription gets its stream. Both methods run on the loop, and only one of them. */
  public interface Opener<T> {
    Source<T> open(StreamSubscription<T> subscription) throws Exception;

    /** The subscriber has cancelled before the stream was needed. */
    default void skip() {}
  }

  /** Any thread. */
  public static <T> void subscribe(
      Engine engine, Opener<T> opener, Subscriber<? super T> subscriber) {
    StreamSubscription<T> subscription = new StreamSubscription<>(engine, subscriber);
    subscriber.onSubscribe(subscription);
    if (engine.inLoop()) {
      subscription.start(opener);
      return;
    }
    LoopTask start =
        new LoopTask() {
          @Override
          public void run() {
            Scope.run(subscription.scope, () -> subscription.start(opener));
          }

          @Override
          protected void abandon() {
            subscription.terminate(engine.rejection());
          }
        };
    if (!engine.tryExecute(start)) {
      subscription.terminate(engine.rejection());
    }
  }

  /** Fails a subscriber without the loop's help. Any thread. */
  public static <T> void refuse(Engine engine, Subscriber<? super T> subscriber, Throwable error) {
    StreamSubscription<T> subscription = new StreamSubscription<>(engine, subscriber);
    subscriber.onSubscribe(subscription);
    subscription.terminate(error);
  }

  @Override
  public void request(long n) {
    if (n <= 0) {
      misuse =
          new IllegalArgumentException(
              "request needs a positive number (Reactive Streams rule 3.9), but got " + n);
      // Never inside the call, which may itself be inside onNext.
      engine.tryExecute(review);
      return;
    }
    requested.accumulateAndGet(n, (sum, more) -> sum + more < 0 ? Long.MAX_VALUE : sum + more);
    if (parked.get() && parked.compareAndSet(true, false)) {
      reviewOnLoop();
    }
  }

  @Override
  public void cancel() {
    if (subscriber != null) {
      subscriber = null;
      reviewOnLoop();
    }
  }

  @Override
  protected void abandon() {
    try {
      terminate(engine.rejection());
    } finally {
      review();
    }
  }

  @Override
  public String describe() {
    return "wait for the subscriber that reads a stream";
  }

  private void start(Opener<T> opener) {
    if (subscriber == null) {
      opener.skip();
      return;
    }
    Source<T> opened;
    try {
      opened = opener.open(this);
    } catch (Throwable thrown) {
      terminate(thrown);
      return;
    }
    source = opened;
    open();
    opened.attach();
    review();
  }

  private void reviewOnLoop() {
    if (engine.inLoop()) {
      review();
    } else {
      // If the loop is ending, it abandons this handle.
      engine.tryExecute(review);
    }
  }

  /** Acts on whatever the subscriber has done. */
  private void review() {
    Source<T> current = source;
    if (current == null) {
      return;
    }
    Throwable error = misuse;
    if (subscriber == null || error != null) {
      source = null;
      release();
      current.cancel();
      terminate(error);
    } else if (hasDemand()) {
      current.unblock();
    } else {
      current.block();
    }
  }

  private void terminate(@Nullable Throwable error) {
    Subscriber<? super T> last = subscriber;
    subscriber = null;
    if (last == null) {
      return;
    }
    Scope.run(scope, error == null ? last::onComplete : () -> last.onError(error));
  }

  /** Sends a chunk. The source calls it, but not while it is blocked. */
  public void accept(Source<T> from, T chunk) {
    Subscriber<? super T> target = subscriber;
    if (target == null) {
      from.discard(chunk);
      review();
      return;
    }
    emitted++;
    Scope outer = Scope.enter(scope);
    try {
      target.onNext(chunk);
    } catch (Throwable thrown) {
      // Rule 2.13: a subscriber that throws has cancelled.
      cancel();
      engine.report(thrown, scope);
    } finally {
      Scope.enter(outer);
    }
    if (emitted == allowed && !hasDemand()) {
      from.block();
    } else if (emitted % StreamSubscriber.SLICE == 0 && engine.tryExecute(review)) {
      from.block();
    }
  }

  /** The source has ended, or with an error, failed. */
  public void settle(@Nullable Throwable error) {
    source = null;
    release();
    try {
      terminate(misuse != null ? misuse : error);
    } catch (Throwable thrown) {
      engine.report(thrown, scope);
    }
  }

  /**
   * Whether more may be sent. If not, it sets {@link #parked}, so that the next request wakes the
   * loop.
   */
  private boolean hasDemand() {
    allowed = requested.get();
    if (allowed == emitted) {
      parked.set(true);
      allowed = requested.get();
    }
    return allowed > emitted;
  }
}
