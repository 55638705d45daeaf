package io.phaseloop.soak;

import static io.phaseloop.soak.Operation.require;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.phaseloop.Loop;
import io.phaseloop.Timer;
import io.phaseloop.reactor.LoopSchedulers;
import io.phaseloop.rxjava.LoopRxSchedulers;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;

/** Timers of each interface. A cancel must stop one for good, also from another thread. */
final class TimerWork {
  /** Sets a timer on the loop, and returns its cancel. */
  @FunctionalInterface
  interface Setter {
    Runnable set(Loop loop, Runnable task, long millis);
  }

  private TimerWork() {}

  static Runnable node(Loop loop, Runnable task, long millis) {
    return loop.setTimeout(task, Duration.ofMillis(millis))::cancel;
  }

  static Runnable reactor(Loop loop, Runnable task, long millis) {
    return LoopSchedulers.from(loop).schedule(task, millis, MILLISECONDS)::dispose;
  }

  static Runnable rx(Loop loop, Runnable task, long millis) {
    return LoopRxSchedulers.from(loop).scheduleDirect(task, millis, MILLISECONDS)::dispose;
  }

  static Runnable netty(Loop loop, Runnable task, long millis) {
    Future<?> timer = loop.asNetty().schedule(task, millis, MILLISECONDS);
    return () -> timer.cancel(false);
  }

  /** One that fires, under a far one that is cancelled then, as a timeout would be. */
  static void timeout(Operation operation, Loop loop, Setter setter) {
    long millis = operation.upTo(50);
    long dueNanos = System.nanoTime() + MILLISECONDS.toNanos(millis);
    Runnable cancelFar = setter.set(loop, operation::endUnlessEnded, 86_400_000L + millis);
    Runnable cancel =
        setter.set(
            loop,
            () -> {
              cancelFar.run();
              operation.complete(
                  () -> require(loop.inLoop() && System.nanoTime() - dueNanos >= 0, "misfired"));
            },
            millis);
    operation.maybeCancel(
        () -> {
          cancel.run();
          cancelFar.run();
          loop.execute(operation::endUnlessEnded);
        });
  }

  static void interval(Operation operation) {
    AtomicInteger left = new AtomicInteger(operation.upTo(5));
    Timer[] timer = new Timer[1];
    timer[0] =
        Loop.current()
            .setInterval(
                () -> {
                  if (left.decrementAndGet() <= 0) {
                    timer[0].cancel();
                    operation.complete(() -> {});
                  }
                },
                Duration.ofMillis(operation.upTo(10)));
    operation.maybeCancel(
        () -> {
          timer[0].cancel();
          operation.endUnlessEnded();
        });
  }

  static void delay(Operation operation) {
    Duration delay = Duration.ofMillis(operation.upTo(50));
    operation.endWith(Loop.current().delay(delay, operation.signal()), done -> {});
  }
}
