package io.phaseloop.tck.schedulers;

import static java.util.concurrent.TimeUnit.HOURS;

import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import reactor.core.Disposable;

/**
 * Schedules and cancels work on a group whose threads are held. Neither the tasks nor the
 * scheduler's own records of them may stay in memory until the hold ends.
 */
record Churn(StockGroup group, Via via, Garbage garbage) implements Step {
  private static final int WATCHED = 20;

  /** Enough that one small object kept for each goes past {@link #NOISE_BYTES}. */
  private static final int FLOOD = 50_000;

  private static final long NOISE_BYTES = 1 << 20;

  enum Garbage {
    TASKS,
    TIMERS,
    PERIODIC_TASKS,
    WORKERS
  }

  /** Sets timers far ahead, for a later churn to cancel when the threads have taken them in. */
  record SetTimers(StockGroup group, Via via) implements Step {
    @Override
    public void perform(ProgramRun run) {
      ProgramRun.GroupState state = run.state(group);
      for (int i = 0; i < WATCHED; i++) {
        Tasks.Pool pool = group.pool();
        Tasks tasks = via == Via.WORKER ? pool.worker() : pool;
        Disposable timer = tasks.after(Payload.watchedBy(state.payloads), 1, HOURS);
        state.timers.add(via == Via.WORKER ? tasks : timer);
      }
    }
  }

  @Override
  public void perform(ProgramRun run) {
    ProgramRun.GroupState state = run.state(group);
    List<Reference<?>> payloads = new ArrayList<>(state.payloads);
    state.cancelTimers();
    Tasks tasks = run.open(group, via);
    churn(tasks, WATCHED, () -> harmless(payloads));
    Waits.untilCollected(payloads);

    long beforeBytes = usedBytes();
    churn(tasks, FLOOD, () -> Waits.NOTHING);
    Waits.until(
        "time until the heap is as small as before the churn",
        () -> {
          System.gc();
          return usedBytes() - beforeBytes < NOISE_BYTES;
        });
  }

  private void churn(Tasks tasks, int count, Supplier<Runnable> task) {
    Tasks.Pool pool = group.pool();
    for (int i = 0; i < count; i++) {
      Disposable work =
          switch (garbage) {
            case TASKS -> tasks.now(task.get());
            case TIMERS -> tasks.after(task.get(), 1, HOURS);
            case PERIODIC_TASKS -> tasks.every(task.get(), 1, 1, HOURS);
            case WORKERS -> {
              Tasks worker = pool.worker();
              worker.now(task.get());
              worker.after(task.get(), 1, HOURS);
              yield worker;
            }
          };
      work.dispose();
    }
  }

  /** It may run: an install during the hold brings threads that are free. */
  private static Runnable harmless(List<Reference<?>> references) {
    byte[] payload = new byte[1024];
    references.add(new WeakReference<>(payload));
    return () -> Arrays.fill(payload, (byte) 1);
  }

  /** The heap as the last collection left it, so that garbage made since does not count. */
  private static long usedBytes() {
    return ManagementFactory.getMemoryPoolMXBeans().stream()
        .filter(pool -> pool.getType() == MemoryType.HEAP && pool.getCollectionUsage() != null)
        .mapToLong(pool -> pool.getCollectionUsage().getUsed())
        .sum();
  }
}
