package io.phaseloop.process;

import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Threads for waiting on pipes. A wait is never queued, as it would be in a lane: the waits ahead
 * of it might end only once it has run, like the read of a child's silent stderr while its stdout
 * is full. The open pipes bound their number. Thread-safe.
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
