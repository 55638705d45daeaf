package io.phaseloop.bench.http;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.phaseloop.LoopGroup;
import io.phaseloop.WorkerPool;
import io.phaseloop.reactor.LoopSchedulers;
import io.phaseloop.rxjava.LoopRxSchedulers;
import io.reactivex.rxjava3.core.Completable;
import io.reactivex.rxjava3.core.Scheduler;
import java.io.IOException;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * One run of {@link ShortTaskSuite}, which prints its {@link Row.Cost}. Arguments: the mix, the
 * set-up, the seconds to measure. Each task is handed over with {@code subscribeOn}.
 */
public final class ShortTaskRun {
  enum Mix {
    BOUNDED_ELASTIC("`boundedElastic()`", Shape.CALLS, 50, 50),
    PARALLEL("`parallel()`", Shape.COMPUTATIONS, 50, 0),
    COMPUTATION("`computation()`", Shape.COMPUTATIONS, 50, 0),
    IO("`io()`, against a lane", Shape.CALLS, 0, 0);

    final String title;
    final Shape shape;
    final double defaultTarget;
    final double sharedTarget;

    Mix(String title, Shape shape, double defaultTarget, double sharedTarget) {
      this.title = title;
      this.shape = shape;
      this.defaultTarget = defaultTarget;
      this.sharedTarget = sharedTarget;
    }
  }

  enum Shape {
    /** 16 blocking calls of 1 ms every 5 ms. One in 100 takes 200 ms. */
    CALLS(16, 5, 100),
    /** An empty task every 1 ms. One in 200 computes for 30 ms. */
    COMPUTATIONS(1, 1, 200);

    final int burst;
    final long periodNanos;
    final int tasksPerLongOne;

    Shape(int burst, int periodMillis, int tasksPerLongOne) {
      this.burst = burst;
      this.periodNanos = MILLISECONDS.toNanos(periodMillis);
      this.tasksPerLongOne = tasksPerLongOne;
    }

    void work(boolean isLong) {
      if (this == CALLS) {
        sleepUntil(System.nanoTime() + MILLISECONDS.toNanos(isLong ? 200 : 1));
      } else if (isLong) {
        compute(30);
      }
    }
  }

  private static final int WARM_UP_TASKS = 20_000;

  private ShortTaskRun() {}

  public static void main(String[] arguments) throws IOException, InterruptedException {
    Mix mix = Mix.valueOf(arguments[0]);
    Executor scheduler = scheduler(mix, SetUp.valueOf(arguments[1]));
    for (int i = 0; i < WARM_UP_TASKS; i += 8) {
      CountDownLatch done = new CountDownLatch(8);
      for (int task = 0; task < 8; task++) {
        scheduler.execute(done::countDown);
      }
      await(done);
    }
    run(mix.shape, scheduler, 1);
    ThreadUsage start = new ThreadUsage(ProcessHandle.current().pid());
    Replies replies = run(mix.shape, scheduler, Integer.parseInt(arguments[2]));
    Arrays.stream(Row.Cost.figures(start.since(), replies)).forEach(System.out::println);
    System.exit(0);
  }

  /** Keeps a core busy for this long. */
  public static void compute(int millis) {
    for (long start = System.nanoTime();
        System.nanoTime() - start < MILLISECONDS.toNanos(millis); ) {
      Thread.onSpinWait();
    }
  }

  private static Executor scheduler(Mix mix, SetUp setUp) {
    if (setUp == SetUp.SHARED) {
      LoopGroup loops = LoopGroup.start(Runtime.getRuntime().availableProcessors());
      LoopSchedulers.install(loops);
      LoopRxSchedulers.install(loops);
    } else if (setUp == SetUp.DEFAULT) {
      LoopSchedulers.install();
      LoopRxSchedulers.install();
    }
    return switch (mix) {
      case BOUNDED_ELASTIC -> on(Schedulers.boundedElastic());
      case PARALLEL -> on(Schedulers.parallel());
      case COMPUTATION -> on(io.reactivex.rxjava3.schedulers.Schedulers.computation());
      case IO ->
          on(
              setUp == SetUp.STOCK
                  ? io.reactivex.rxjava3.schedulers.Schedulers.io()
                  : LoopRxSchedulers.from(WorkerPool.builder().build().blocking()));
    };
  }

  private static Executor on(reactor.core.scheduler.Scheduler scheduler) {
    return task -> Mono.fromRunnable(task).subscribeOn(scheduler).subscribe();
  }

  private static Executor on(Scheduler scheduler) {
    return task -> Completable.fromRunnable(task).subscribeOn(scheduler).subscribe();
  }

  /** The times of the short tasks, from submission to end. */
  private static Replies run(Shape shape, Executor scheduler, int seconds)
      throws InterruptedException {
    long[] nanos = new long[(int) (SECONDS.toNanos(seconds) / shape.periodNanos) * shape.burst];
    CountDownLatch done = new CountDownLatch(nanos.length);
    long startNanos = System.nanoTime();
    for (int i = 0; i < nanos.length; i++) {
      int index = i;
      int burst = index / shape.burst;
      sleepUntil(startNanos + burst * shape.periodNanos);
      long submittedNanos = System.nanoTime();
      // Two functions, as in a program: shared loops tell long tasks from short ones by that.
      if (index % shape.tasksPerLongOne == 0) {
        nanos[index] = -1;
        scheduler.execute(
            () -> {
              shape.work(true);
              done.countDown();
            });
      } else {
        scheduler.execute(
            () -> {
              shape.work(false);
              nanos[index] = System.nanoTime() - submittedNanos;
              done.countDown();
            });
      }
    }
    await(done);
    return Replies.of(Arrays.stream(nanos).filter(time -> time >= 0));
  }

  private static void await(CountDownLatch done) throws InterruptedException {
    if (!done.await(30, SECONDS)) {
      System.err.println(done.getCount() + " tasks never ended");
      System.exit(1);
    }
  }

  private static void sleepUntil(long dueNanos) {
    for (long left; (left = dueNanos - System.nanoTime()) > 0; ) {
      LockSupport.parkNanos(left);
    }
  }
}
