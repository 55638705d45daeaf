package io.phaseloop.reactor;

import io.phaseloop.internal.support.FailureRule;
import java.util.concurrent.Executor;
import reactor.core.Disposable;
import reactor.core.Exceptions;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;
import reactor.util.Loggers;

/** Sends a task's error where a stock scheduler would: the log, then {@code onHandleError}. */
final class TaskErrors {
  static final FailureRule RULE = new FailureRule(TaskErrors::report, true);

  /**
   * Reactor's way of reporting a task's error is private. To use it, we rethrow the error in a task
   * of this scheduler.
   */
  private static final Scheduler INLINE = Schedulers.fromExecutor(new Inline());

  private TaskErrors() {}

  private static void report(Throwable error) {
    Thread thread = Thread.currentThread();
    // Stock threads have a handler that logs, so the JVM's default handler never sees the error.
    boolean hasNoHandler = thread.getUncaughtExceptionHandler() == thread.getThreadGroup();
    if (hasNoHandler) {
      thread.setUncaughtExceptionHandler(TaskErrors::log);
    }
    try {
      INLINE.createWorker().schedule(() -> raise(error));
    } finally {
      if (hasNoHandler) {
        thread.setUncaughtExceptionHandler(null);
      }
    }
  }

  /**
   * Throws the error as it is where it can, since Reactor's helpers would log a fatal one twice.
   */
  private static void raise(Throwable error) {
    if (error instanceof Error fatal) {
      throw fatal;
    }
    throw error instanceof RuntimeException plain ? plain : Exceptions.propagate(error);
  }

  private static void log(Thread thread, Throwable error) {
    Loggers.getLogger(Schedulers.class).error("A task on " + thread.getName() + " failed", error);
  }

  /**
   * Runs a task on the calling thread. It is also a {@link Scheduler}, because Reactor does not
   * apply {@code onScheduleHook} for such an executor. So users' hooks do not see the report as a
   * task.
   */
  private static final class Inline implements Executor, Scheduler {
    @Override
    public void execute(Runnable task) {
      try {
        task.run();
      } catch (Throwable fromHook) {
        log(Thread.currentThread(), fromHook);
      }
    }

    @Override
    public Disposable schedule(Runnable task) {
      return Schedulers.immediate().schedule(task);
    }

    @Override
    public Worker createWorker() {
      return Schedulers.immediate().createWorker();
    }
  }
}
