package io.phaseloop.process;

import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Threads for blocking on children's pipes, one for each wait. In a pool lane, a wait could queue
 * behind others that depend on it: a read of a child's silent stderr never ends while its full
 * stdout goes unread. The number of open pipes bounds the threads. Thread-safe.
 */
final class PipeThreads {
  private static final AtomicLong STARTED = new AtomicLong();
  private static final Executor THREADS = Executors.newCachedThreadPool(PipeThreads::newThread);

  private PipeThreads() {}

  static void execute(Runnable wait) {
    try {
      THREADS.execute(wait);
    } catch (OutOfMemoryError noThread) {
      throw new RejectedExecutionException("Could not start a thread for a pipe", noThread);
    }
  }

  /** It serves everybody, so it inherits no thread-locals and no class loader. */
  static Thread newThread(Runnable work) {
    Thread thread = new Thread(null, work, "phaseloop-pipe-" + STARTED.incrementAndGet(), 0, false);
    thread.setDaemon(true);
    thread.setContextClassLoader(PipeThreads.class.getClassLoader());
    return thread;
  }
}
