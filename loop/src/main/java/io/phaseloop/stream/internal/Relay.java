package io.phaseloop.stream.internal;

import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;

/**
 * Passes signals on. An adapter extends it with its library's own subscriber type. The library
 * wraps any other subscriber in a guard that costs two atomic operations per element.
 */
public abstract class Relay<T> implements Subscriber<T> {
  private final Subscriber<? super T> target;

  protected Relay(Subscriber<? super T> target) {
    this.target = target;
  }

  @Override
  public final void onNext(T element) {
    target.onNext(element);
  }

  @Override
  public final void onSubscribe(Subscription subscription) {
    target.onSubscribe(subscription);
  }

  @Override
  public final void onComplete() {
    target.onComplete();
  }

  @Override
  public final void onError(Throwable error) {
    target.onError(error);
  }
}
