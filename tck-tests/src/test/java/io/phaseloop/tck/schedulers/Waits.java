package io.phaseloop.tck.schedulers;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.internal.support.Engines;
import java.lang.ref.Reference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;

/** Waits for events. The limit only turns a hang into a failure. */
final class Waits {
  static final Duration LIMIT = Duration.ofSeconds(20);
  static final Runnable NOTHING = () -> {};

  private Waits() {}

  static void until(CountDownLatch latch) {
    assertThat(uninterruptibly(latch)).as("%s reached zero", latch).isTrue();
  }

  /** For a state that no event announces. */
  @SuppressWarnings("ThreadPriorityCheck") // Yielding only spares the cores.
  static void until(String what, BooleanSupplier condition) {
    long startNanos = System.nanoTime();
    while (!condition.getAsBoolean()) {
      assertThat(System.nanoTime() - startNanos).as(what).isLessThan(LIMIT.toNanos());
      Thread.yield();
    }
  }

  /** Stock schedulers interrupt the tasks that they cancel. */
  static boolean uninterruptibly(CountDownLatch latch) {
    try {
      return latch.await(LIMIT.toSeconds(), SECONDS);
    } catch (InterruptedException e) {
      return uninterruptibly(latch);
    }
  }

  static <T> T valueOf(CompletableFuture<T> future) {
    return future.orTimeout(LIMIT.toSeconds(), SECONDS).join();
  }

  static <T> T next(BlockingQueue<T> queue) throws InterruptedException {
    T item = queue.poll(LIMIT.toSeconds(), SECONDS);
    assertThat(item).as("the next item").isNotNull();
    return item;
  }

  static <T> List<T> all(Publisher<T> publisher) {
    return Flux.from(publisher).collectList().block(LIMIT);
  }

  static <T> T on(Executor executor, Supplier<T> function) {
    return valueOf(CompletableFuture.supplyAsync(function, executor));
  }

  static Thread threadOf(Executor executor) {
    return on(executor, Thread::currentThread);
  }

  /** Returns when a worker has run all that is queued, and all that is due within 10 ms. */
  static void settle(Tasks worker) {
    threadOf(task -> worker.after(task, 10, MILLISECONDS));
  }

  static void untilEnded(Thread thread) {
    try {
      thread.join(LIMIT.toMillis());
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
    assertThat(thread.isAlive()).as("%s is alive", thread).isFalse();
  }

  /** The timers that are set, those on their way from other threads included. */
  static int timersOf(Loop loop) {
    return on(loop, () -> Engines.of(loop).timers().snapshot().size());
  }

  static void untilCollected(List<? extends Reference<?>> references) {
    List<Reference<?>> left = new ArrayList<>(references);
    until(
        "time until the payloads are collected",
        () -> {
          System.gc();
          left.removeIf(reference -> reference.refersTo(null));
          return left.isEmpty();
        });
  }
}
