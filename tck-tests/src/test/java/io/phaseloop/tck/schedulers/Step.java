package io.phaseloop.tck.schedulers;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * One step of a {@link Program}. It throws if something that it waits for does not happen, and
 * notes whatever else it sees. The longer ones are {@link Hold}, {@link Backlog} and {@link Churn}.
 */
interface Step {
  void perform(ProgramRun run);

  /** Whether tasks go to the scheduler itself or to a worker. */
  enum Via {
    DIRECT,
    WORKER
  }

  /** How a task is scheduled. */
  enum Timing {
    NOW,
    DELAYED,
    PERIODIC;

    Disposable schedule(Tasks tasks, Runnable task) {
      return switch (this) {
        case NOW -> tasks.now(task);
        case DELAYED -> tasks.after(task, 1, MILLISECONDS);
        case PERIODIC -> tasks.every(task, 1, 1, MILLISECONDS);
      };
    }
  }

  record Install(Library library) implements Step {
    @Override
    public void perform(ProgramRun run) {
      run.install(library);
    }
  }

  /** Undoes one of the installs in force, counted from the oldest. */
  record Undo(Library library, int index) implements Step {
    @Override
    public void perform(ProgramRun run) {
      run.undo(library, index);
    }
  }

  /** A task on each group waits for one on the next, by a future or by Reactor's block(). */
  record Chain(List<StockGroup> groups, Via via, Timing timing, boolean block) implements Step {
    @Override
    public void perform(ProgramRun run) {
      run.note(Waits.valueOf(link(run, 0)));
    }

    private CompletableFuture<String> link(ProgramRun run, int index) {
      if (index == groups.size()) {
        return CompletableFuture.completedFuture("end");
      }
      StockGroup group = groups.get(index);
      Tasks.Pool pool = group.pool();
      Tasks tasks = via == Via.WORKER ? pool.worker() : pool;
      CompletableFuture<String> result =
          CompletableFuture.supplyAsync(
              () -> await(link(run, index + 1)),
              task -> timing.schedule(tasks, run.watched(group, task)));
      if (via == Via.DIRECT) {
        return result;
      }
      return result.whenComplete((value, error) -> tasks.dispose());
    }

    private String await(CompletableFuture<String> next) {
      try {
        return "waited, "
            + (block ? Mono.fromFuture(next).block(Waits.LIMIT) : Waits.valueOf(next));
      } catch (IllegalStateException e) {
        return "could not block, " + Waits.valueOf(next);
      }
    }
  }

  /** A task cancels itself, or disposes its own worker, and looks whether that interrupted it. */
  record CancelSelf(StockGroup group, Via via, Timing timing) implements Step {
    @Override
    public void perform(ProgramRun run) {
      Tasks tasks = run.open(group, via);
      CompletableFuture<Disposable> handle = new CompletableFuture<>();
      CompletableFuture<Boolean> interrupted = new CompletableFuture<>();
      Runnable task =
          () -> {
            Waits.valueOf(handle).dispose();
            interrupted.complete(Thread.currentThread().isInterrupted());
          };
      Disposable own = timing.schedule(tasks, run.watched(group, task));
      handle.complete(via == Via.WORKER ? tasks : own);
      run.note("interrupted: " + Waits.valueOf(interrupted));
    }
  }

  /** Starts a periodic task, which must go on ticking until its library is shut down. */
  record Ticker(StockGroup group, Via via) implements Step {
    @Override
    public void perform(ProgramRun run) {
      AtomicLong ticks = new AtomicLong();
      run.keep(group, run.open(group, via).every(ticks::incrementAndGet, 0, 2, MILLISECONDS));
      run.state(group).ticks = ticks;
    }
  }

  /** Every scheduler still runs tasks, and every ticker still ticks. */
  record CheckAll() implements Step {
    @Override
    public void perform(ProgramRun run) {
      for (StockGroup group : StockGroup.values()) {
        run.checkAlive(group);
      }
    }
  }

  /** Shuts a library's schedulers down with whatever is on them, and starts them again. */
  record Restart(Library library) implements Step {
    @Override
    public void perform(ProgramRun run) {
      List<StockGroup> groups = ProgramRun.groupsOf(library);
      List<StockGroup> fixed = groups.stream().filter(group -> !group.grows()).toList();
      List<Tasks.Pool> pools = fixed.stream().map(StockGroup::pool).toList();
      List<Tasks> workers = fixed.stream().map(group -> run.open(group, Via.WORKER)).toList();

      shutDown(library);
      groups.forEach(group -> Hold.endAfterShutdown(run, group));
      run.awaitEndOfThreads(library);
      groups.forEach(run::dropWork);
      pools.forEach(pool -> run.note("scheduler " + offer(pool)));
      workers.forEach(worker -> run.note("worker " + offer(worker)));

      start(library);
      pools.forEach(Restart::useAgain);
      groups.forEach(run::checkAlive);
    }

    static void shutDown(Library library) {
      if (library == Library.REACTOR) {
        Schedulers.shutdownNow();
      } else {
        io.reactivex.rxjava3.schedulers.Schedulers.shutdown();
      }
    }

    /** Reactor makes new shared schedulers by itself, when they are next looked up. */
    static void start(Library library) {
      if (library == Library.RXJAVA) {
        io.reactivex.rxjava3.schedulers.Schedulers.start();
      }
    }

    private static String offer(Tasks tasks) {
      try {
        Disposable handle = tasks.after(Waits.NOTHING, 1, HOURS);
        String answer = handle.isDisposed() ? "returns a disposed task" : "accepts a task";
        handle.dispose();
        return answer;
      } catch (RejectedExecutionException e) {
        return "rejects a task";
      }
    }

    /** A scheduler that was looked up before the shutdown works after the start. */
    @SuppressWarnings("deprecation") // Reactor has no other way to restart one.
    private static void useAgain(Tasks.Pool pool) {
      if (pool instanceof ReactorPool reactor) {
        reactor.scheduler().start();
      }
      Waits.threadOf(task -> pool.after(task, 1, NANOSECONDS));
      if (pool instanceof ReactorPool) {
        pool.dispose();
      }
    }
  }
}
