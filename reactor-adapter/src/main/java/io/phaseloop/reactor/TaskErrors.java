package io.phaseloop.reactor;

import reactor.core.Exceptions;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;
import reactor.util.Loggers;

/** Sends a task's error where a stock scheduler would: the log, then {@code onHandleError}. */
final class TaskErrors {
  /** Reactor's error routine is private; a task that throws on this scheduler reaches it. */
  private static final Scheduler INLINE = Schedulers.fromExecutor(Runnable::run);

  private TaskErrors() {}

  static void report(Throwable error) {
    Thread thread = Thread.currentThread();
    // Stock threads have a handler that logs, so the JVM's default handler never sees the error.
    boolean hasNoHandler = thread.getUncaughtExceptionHandler() == thread.getThreadGroup();
    if (hasNoHandler) {
      thread.setUncaughtExceptionHandler(TaskErrors::log);
    }
    try {
      INLINE.schedule(
          () -> {
            throw Exceptions.bubble(error);
          });
    } finally {
      if (hasNoHandler) {
        thread.setUncaughtExceptionHandler(null);
      }
    }
  }

  private static void log(Thread thread, Throwable error) {
    Loggers.getLogger(Schedulers.class).error("A task on " + thread.getName() + " failed", error);
  }
}
