package io.phaseloop.tck.schedulers;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.phaseloop.Loop;
import io.phaseloop.WorkerPool;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;

/** A program whose heap is full for a second, while loops and a pool thread are at work. */
final class FullHeap {
  private static final int TIMERS_EACH = 100;
  private static volatile Object[] hog;
  private static volatile Object garbage;

  private FullHeap() {}

  public static void main(String[] args) throws InterruptedException {
    Loop loop = Loop.builder().daemon(true).start("plain");
    Executor lane = WorkerPool.builder().fileThreads(1).build().files();
    List<Tasks> workers = new ArrayList<>();
    for (Library library : Library.values()) {
      library.install();
      workers.add(library.parallel().worker());
      workers.add(library.single().worker());
    }
    workers.add(Library.REACTOR.elastic().worker());
    List<Executor> executors = new ArrayList<>(List.of(loop, lane));
    workers.forEach(worker -> executors.add(worker::now));
    List<Thread> before = executors.stream().map(Waits::threadOf).toList();

    Runnable allocate = () -> garbage = new byte[256];
    loop.execute(() -> loop.setInterval(() -> lane.execute(allocate), Duration.ofMillis(5)));
    CountDownLatch fired = new CountDownLatch(TIMERS_EACH * workers.size());
    Runnable count = fired::countDown;
    for (Tasks worker : workers) {
      worker.every(allocate, 0, 5, MILLISECONDS);
      for (int i = 1; i <= TIMERS_EACH; i++) {
        worker.after(count, 20L * i, MILLISECONDS);
      }
    }
    fillFor(SECONDS.toNanos(1));

    List<Thread> after = executors.stream().map(Waits::threadOf).toList();
    System.out.println("the same threads serve: " + after.equals(before));
    boolean unused = fired.await(Waits.LIMIT.toSeconds(), SECONDS);
    int all = TIMERS_EACH * workers.size();
    System.out.println("timers that fired: " + (all - fired.getCount()) + " of " + all);
  }

  private static void fillFor(long nanos) {
    int refusals = 0;
    long fullSinceNanos = System.nanoTime();
    while (refusals == 0 || System.nanoTime() - fullSinceNanos < nanos) {
      for (int size = 1024; size > 0; size >>= 5) {
        try {
          while (true) {
            Object[] more = new Object[size];
            more[0] = hog;
            hog = more;
          }
        } catch (OutOfMemoryError full) {
          fullSinceNanos = refusals++ == 0 ? System.nanoTime() : fullSinceNanos;
        }
      }
    }
    hog = null;
  }
}
