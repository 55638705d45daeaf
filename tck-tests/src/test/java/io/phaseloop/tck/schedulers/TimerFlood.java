package io.phaseloop.tck.schedulers;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import reactor.core.Disposable;

/** A program in which eight threads set and cancel far timers flat out, on one loop. */
final class TimerFlood {
  private static final int TIMERS_EACH = 400_000;
  private static final int WINDOW = 100;

  private TimerFlood() {}

  public static void main(String[] args) {
    Library.REACTOR.install();
    Tasks.Pool single = Library.REACTOR.single();
    AtomicInteger failed = new AtomicInteger();
    List<Thread> floods = new ArrayList<>();
    for (int i = 0; i < 8; i++) {
      boolean withWorkers = i % 2 == 0;
      Thread flood = new Thread(() -> flood(single, withWorkers));
      flood.setUncaughtExceptionHandler((thread, error) -> failed.incrementAndGet());
      flood.start();
      floods.add(flood);
    }
    while (floods.stream().anyMatch(Thread::isAlive)) {
      Waits.threadOf(task -> single.after(task, 5, MILLISECONDS));
    }
    System.out.println("floods that failed: " + failed);
  }

  private static void flood(Tasks.Pool pool, boolean withWorkers) {
    Disposable[] pending = new Disposable[WINDOW];
    for (int i = 0; i < TIMERS_EACH; i++) {
      if (pending[i % WINDOW] != null) {
        pending[i % WINDOW].dispose();
      }
      Tasks tasks = withWorkers ? pool.worker() : pool;
      Disposable timer = tasks.after(Waits.NOTHING, 1, HOURS);
      pending[i % WINDOW] = withWorkers ? tasks : timer;
    }
  }
}
