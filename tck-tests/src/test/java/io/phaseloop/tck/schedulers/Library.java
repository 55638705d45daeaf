package io.phaseloop.tck.schedulers;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.reactor.LoopSchedulers;
import io.phaseloop.rxjava.LoopRxSchedulers;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.plugins.RxJavaPlugins;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.reactivestreams.Publisher;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** What Reactor and RxJava both have, under one set of names. Operators use shared schedulers. */
enum Library {
  REACTOR {
    @Override
    Tasks.Pool stock() {
      return new ReactorPool(Schedulers.newParallel("stock", 2));
    }

    @Override
    Tasks.Pool from(Loop loop) {
      return new ReactorPool(LoopSchedulers.from(loop));
    }

    @Override
    Tasks.Pool from(LoopGroup loops) {
      return new ReactorPool(LoopSchedulers.from(loops));
    }

    @Override
    Disposable install() {
      return LoopSchedulers.install();
    }

    @Override
    Disposable install(LoopGroup loops) {
      return LoopSchedulers.install(loops);
    }

    @Override
    Tasks.Pool parallel() {
      return new ReactorPool(Schedulers.parallel());
    }

    @Override
    Tasks.Pool single() {
      return new ReactorPool(Schedulers.single());
    }

    @Override
    Tasks.Pool elastic() {
      return new ReactorPool(Schedulers.boundedElastic());
    }

    @Override
    Disposable onSchedule(UnaryOperator<Runnable> hook) {
      Schedulers.onScheduleHook("test", hook);
      return () -> Schedulers.resetOnScheduleHook("test");
    }

    @Override
    Disposable onError(Consumer<Throwable> hook) {
      Schedulers.onHandleError("test", (thread, error) -> hook.accept(error));
      return () -> Schedulers.resetOnHandleError("test");
    }

    @Override
    Publisher<Long> timer(Duration delay) {
      return Mono.delay(delay);
    }

    @Override
    Publisher<Long> interval(Duration period) {
      return Flux.interval(period);
    }

    @Override
    <T> Publisher<T> timeout(Publisher<T> source, Duration limit) {
      return Mono.fromDirect(source).timeout(limit);
    }

    @Override
    <T> Publisher<T> hop(Publisher<T> source) {
      return Flux.from(source).publishOn(Schedulers.parallel());
    }

    @Override
    Publisher<Thread> threadsOfRails(int rails, int items) {
      return Flux.range(0, items)
          .parallel(rails)
          .runOn(Schedulers.parallel())
          .map(item -> Thread.currentThread())
          .sequential();
    }
  },

  RXJAVA {
    @Override
    Tasks.Pool stock() {
      return new RxPool(RxJavaPlugins.createComputationScheduler(Thread::new));
    }

    @Override
    Tasks.Pool from(Loop loop) {
      return new RxPool(LoopRxSchedulers.from(loop));
    }

    @Override
    Tasks.Pool from(LoopGroup loops) {
      return new RxPool(LoopRxSchedulers.from(loops));
    }

    @Override
    Disposable install() {
      return new RxPool.Handle(LoopRxSchedulers.install());
    }

    @Override
    Disposable install(LoopGroup loops) {
      return new RxPool.Handle(LoopRxSchedulers.install(loops));
    }

    @Override
    Tasks.Pool parallel() {
      return new RxPool(computation());
    }

    @Override
    Tasks.Pool single() {
      return new RxPool(io.reactivex.rxjava3.schedulers.Schedulers.single());
    }

    @Override
    Tasks.Pool elastic() {
      return new RxPool(io.reactivex.rxjava3.schedulers.Schedulers.io());
    }

    @Override
    Disposable onSchedule(UnaryOperator<Runnable> hook) {
      RxJavaPlugins.setScheduleHandler(hook::apply);
      return () -> RxJavaPlugins.setScheduleHandler(null);
    }

    @Override
    Disposable onError(Consumer<Throwable> hook) {
      RxJavaPlugins.setErrorHandler(hook::accept);
      return () -> RxJavaPlugins.setErrorHandler(null);
    }

    @Override
    Publisher<Long> timer(Duration delay) {
      return Flowable.timer(delay.toNanos(), NANOSECONDS);
    }

    @Override
    Publisher<Long> interval(Duration period) {
      return Flowable.interval(period.toNanos(), NANOSECONDS);
    }

    @Override
    <T> Publisher<T> timeout(Publisher<T> source, Duration limit) {
      return Flowable.fromPublisher(source).timeout(limit.toNanos(), NANOSECONDS);
    }

    @Override
    <T> Publisher<T> hop(Publisher<T> source) {
      return Flowable.fromPublisher(source).observeOn(computation());
    }

    @Override
    Publisher<Thread> threadsOfRails(int rails, int items) {
      return Flowable.range(0, items)
          .parallel(rails)
          .runOn(computation())
          .map(item -> Thread.currentThread())
          .sequential();
    }
  };

  static io.reactivex.rxjava3.core.Scheduler computation() {
    return io.reactivex.rxjava3.schedulers.Schedulers.computation();
  }

  /** A private pool of the kind that is behind the stock shared one. */
  abstract Tasks.Pool stock();

  abstract Tasks.Pool from(Loop loop);

  abstract Tasks.Pool from(LoopGroup loops);

  abstract Disposable install();

  abstract Disposable install(LoopGroup loops);

  abstract Tasks.Pool parallel();

  abstract Tasks.Pool single();

  abstract Tasks.Pool elastic();

  /** Sets the hook that decorates tasks, and returns what removes it. */
  abstract Disposable onSchedule(UnaryOperator<Runnable> hook);

  /** Sets the hook for tasks' errors, and returns what removes it. */
  abstract Disposable onError(Consumer<Throwable> hook);

  abstract Publisher<Long> timer(Duration delay);

  abstract Publisher<Long> interval(Duration period);

  /** For a source of one element. */
  abstract <T> Publisher<T> timeout(Publisher<T> source, Duration limit);

  abstract <T> Publisher<T> hop(Publisher<T> source);

  /** The thread that handled each item. */
  abstract Publisher<Thread> threadsOfRails(int rails, int items);
}
