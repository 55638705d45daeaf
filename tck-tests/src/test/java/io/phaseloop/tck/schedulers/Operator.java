package io.phaseloop.tck.schedulers;

import static io.phaseloop.tck.schedulers.Library.computation;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static reactor.core.scheduler.Schedulers.boundedElastic;
import static reactor.core.scheduler.Schedulers.parallel;
import static reactor.core.scheduler.Schedulers.single;

import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.schedulers.Schedulers;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

/**
 * A step of a random pipeline, in both libraries. Its outcome depends on the scheduler's contract
 * and never on its timing: a timeout is an hour long or guards silence, and where an error could
 * overtake elements it travels among them, as a negative number.
 */
record Operator(
    String name, UnaryOperator<Flux<Integer>> reactor, UnaryOperator<Flowable<Integer>> rx) {
  private static final Duration HOUR = Duration.ofHours(1);

  /** The only error that a pipeline raises. */
  static final class Planned extends RuntimeException {
    private static final long serialVersionUID = 1;

    final int code;

    Planned(int code) {
      super("planned " + code, null, false, false);
      this.code = code;
    }
  }

  /** Every operator, with a count from 1 up and a short delay for those that take one. */
  static List<Operator> all(int n, long micros) {
    Duration delay = Duration.ofNanos(MICROSECONDS.toNanos(micros));
    return List.of(
        new Operator(
            "hop", f -> f.publishOn(parallel(), n), f -> f.observeOn(computation(), true, n)),
        new Operator(
            "hop to single",
            f -> f.publishOn(single()),
            f -> f.observeOn(Schedulers.single(), true)),
        new Operator(
            "hop off the loops",
            f -> f.publishOn(boundedElastic(), n),
            f -> f.observeOn(Schedulers.io(), true, n)),
        new Operator(
            "subscribeOn", f -> f.subscribeOn(parallel()), f -> f.subscribeOn(computation())),
        new Operator("cancelOn", f -> f.cancelOn(single()), f -> f.unsubscribeOn(computation())),
        new Operator(
            "delaySubscription",
            f -> f.delaySubscription(delay),
            f -> f.delaySubscription(micros, MICROSECONDS)),
        new Operator("long timeout", f -> f.timeout(HOUR), f -> f.timeout(1, HOURS)),
        new Operator(
            "timeout on silence",
            f -> f.concatWith(Flux.<Integer>never().timeout(delay, Mono.just(n))),
            f ->
                f.concatWith(
                    Flowable.<Integer>never().timeout(micros, MICROSECONDS, Flowable.just(n)))),
        new Operator(
            "outrun a timer",
            f -> Flux.firstWithSignal(Mono.delay(HOUR).thenReturn(0), f),
            f -> Flowable.timer(1, HOURS).map(tick -> 0).ambWith(f)),
        new Operator("take", f -> f.take(n), f -> f.take(n)),
        new Operator(
            "takeUntil", f -> f.takeUntil(i -> i % 7 == n), f -> f.takeUntil(i -> i % 7 == n)),
        new Operator("fail", f -> f.map(i -> failAt(i, n)), f -> f.map(i -> failAt(i, n))),
        new Operator(
            "recover",
            f -> f.onErrorResume(Planned.class, e -> Mono.just(e.code).delayElement(delay)),
            f -> f.onErrorResumeNext(e -> Flowable.just(code(e)).delay(micros, MICROSECONDS))),
        new Operator(
            "retry",
            f ->
                f.retryWhen(
                    Retry.backoff(1, delay).onRetryExhaustedThrow((spec, last) -> last.failure())),
            f ->
                f.onErrorResumeNext(
                    e -> Flowable.timer(micros, MICROSECONDS).concatMap(tick -> f))),
        new Operator(
            "concatMap on another thread",
            f -> encode(f).concatMap(i -> decoded(i).subscribeOn(parallel())),
            f -> encode(f).concatMapSingle(i -> decodedSingle(i).subscribeOn(computation()))),
        inOrder(
            "delay each",
            f -> f.delayElements(delay),
            f -> f.concatMapSingle(i -> Single.just(i).delay(micros, MICROSECONDS))),
        inOrder("delay all", f -> f.delaySequence(delay), f -> f.delay(micros, MICROSECONDS)),
        inOrder(
            "ordered flatMap of timers",
            f -> f.flatMapSequential(i -> Mono.just(i).delayElement(delay.multipliedBy(i & 3)), n),
            f -> f.concatMapEager(i -> Flowable.just(i).delay(micros * (i & 3), MICROSECONDS))),
        inOrder(
            "zip with an interval",
            f -> f.zipWith(Flux.interval(delay).onBackpressureDrop(), (i, tick) -> i),
            f ->
                f.zipWith(
                    Flowable.interval(micros, MICROSECONDS).onBackpressureDrop(), (i, tick) -> i)),
        inOrder(
            "batch by time",
            f -> f.bufferTimeout(n, delay).onBackpressureBuffer().concatMapIterable(batch -> batch),
            f ->
                f.buffer(micros, MICROSECONDS, n).onBackpressureBuffer().concatMapIterable(b -> b)),
        inOrder(
            "rails",
            f -> f.parallel(n).runOn(parallel()).sequential().sort(Operator::errorsLast),
            f -> f.parallel(n).runOn(computation()).sequential().sorted(Operator::errorsLast)),
        inOrder(
            "switch to the last",
            f -> f.switchMap(i -> Mono.just(i).delayElement(delay)).takeLast(1),
            f -> f.switchMapSingle(i -> Single.just(i).delay(micros, MICROSECONDS)).takeLast(1)));
  }

  private static Operator inOrder(
      String name,
      Function<Flux<Integer>, Flux<Integer>> reactor,
      Function<Flowable<Integer>, Flowable<Integer>> rx) {
    return new Operator(
        name,
        f -> reactor.apply(encode(f)).map(Operator::decode),
        f -> rx.apply(encode(f)).map(Operator::decode));
  }

  private static Flux<Integer> encode(Flux<Integer> source) {
    return source.onErrorResume(Planned.class, error -> Mono.just(-error.code));
  }

  private static Flowable<Integer> encode(Flowable<Integer> source) {
    return source.onErrorReturn(error -> -code(error));
  }

  private static int decode(int item) {
    if (item < 0) {
      throw new Planned(-item);
    }
    return item;
  }

  private static Mono<Integer> decoded(int item) {
    return Mono.fromCallable(() -> decode(item));
  }

  private static Single<Integer> decodedSingle(int item) {
    return Single.fromCallable(() -> decode(item));
  }

  private static int failAt(int item, int n) {
    return item % 9 == n ? decode(-n) : 3 * item + 1;
  }

  private static int code(Throwable error) throws Throwable {
    if (error instanceof Planned planned) {
      return planned.code;
    }
    throw error;
  }

  private static int errorsLast(int a, int b) {
    return Integer.compareUnsigned(a, b);
  }
}
