package io.phaseloop;

import io.netty.util.concurrent.Future;
import io.phaseloop.internal.util.Throwables;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;

/** An outcome that a {@link TestLoop} runs towards. Any thread may bring it. */
final class Awaited<T extends @Nullable Object> {
  private volatile @Nullable Outcome<T> outcome;
  private volatile @Nullable Subscription subscription;

  private Awaited() {}

  static <T extends @Nullable Object> Awaited<T> of(Promise<T> promise) {
    Awaited<T> awaited = new Awaited<>();
    promise.whenSettled(value -> awaited.settle(value, null), awaited::fail);
    return awaited;
  }

  static <T extends @Nullable Object> Awaited<T> of(CompletionStage<T> stage) {
    Awaited<T> awaited = new Awaited<>();
    stage.whenComplete(awaited::settle);
    return awaited;
  }

  static <T extends @Nullable Object> Awaited<T> of(Future<T> future) {
    Awaited<T> awaited = new Awaited<>();
    var unused = future.addListener(done -> awaited.settle(future.getNow(), future.cause()));
    return awaited;
  }

  static <T> Awaited<List<T>> of(Publisher<T> publisher) {
    Awaited<List<T>> awaited = new Awaited<>();
    List<T> elements = new ArrayList<>();
    publisher.subscribe(
        new Subscriber<T>() {
          @Override
          public void onSubscribe(Subscription subscription) {
            awaited.subscription = subscription;
            subscription.request(Long.MAX_VALUE);
          }

          @Override
          public void onNext(T element) {
            elements.add(element);
          }

          @Override
          public void onError(Throwable error) {
            awaited.fail(error);
          }

          @Override
          public void onComplete() {
            awaited.settle(elements, null);
          }
        });
    return awaited;
  }

  boolean isOver() {
    return outcome != null;
  }

  /** Returns the value or throws the error, once it {@link #isOver()}. */
  T result() {
    if (outcome instanceof Outcome.Fulfilled<T> fulfilled) {
      return fulfilled.value();
    }
    if (outcome instanceof Outcome.Rejected<T> rejected) {
      throw Throwables.unchecked(rejected.reason());
    }
    throw new IllegalStateException("The loop was closed before await had an outcome");
  }

  /** Cancels a publisher that has not ended. */
  void giveUp() {
    Subscription open = subscription;
    if (open != null && !isOver()) {
      open.cancel();
    }
  }

  private void settle(T value, @Nullable Throwable error) {
    if (error == null) {
      outcome = new Outcome.Fulfilled<>(value);
    } else {
      fail(Throwables.unwrap(error));
    }
  }

  private void fail(Throwable error) {
    outcome = new Outcome.Rejected<>(error);
  }
}
