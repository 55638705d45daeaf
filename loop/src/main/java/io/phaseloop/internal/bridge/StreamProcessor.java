package io.phaseloop.internal.bridge;

import org.reactivestreams.Processor;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;

/** The two ends of a duplex stream as one processor. */
public final class StreamProcessor<I, O> implements Processor<I, O> {
  private final Subscriber<I> input;
  private final Publisher<O> output;

  public StreamProcessor(Subscriber<I> input, Publisher<O> output) {
    this.input = input;
    this.output = output;
  }

  @Override
  public void subscribe(Subscriber<? super O> subscriber) {
    output.subscribe(subscriber);
  }

  @Override
  public void onSubscribe(Subscription subscription) {
    input.onSubscribe(subscription);
  }

  @Override
  public void onNext(I element) {
    input.onNext(element);
  }

  @Override
  public void onError(Throwable error) {
    input.onError(error);
  }

  @Override
  public void onComplete() {
    input.onComplete();
  }
}
