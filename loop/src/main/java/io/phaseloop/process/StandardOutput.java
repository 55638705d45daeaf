package io.phaseloop.process;

import io.phaseloop.internal.util.JvmHold;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * One of this process's output descriptors, and the queue that all streams and loops share to write
 * to it. The queue needs no loop to drain. Thread-safe.
 */
final class StandardOutput {
  static final StandardOutput OUT = new StandardOutput("stdout", FileDescriptor.out);
  static final StandardOutput ERR = new StandardOutput("stderr", FileDescriptor.err);

  private final String name;
  private final OutputStream target;
  private final Executor writer =
      new ThreadPoolExecutor(
          0, 1, 30, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), PipeThreads::newThread);
  private final AtomicLong stepsQueued = new AtomicLong();
  private final AtomicLong stepsDone = new AtomicLong();

  private StandardOutput(String name, FileDescriptor descriptor) {
    this.name = name;
    this.target = new FileOutputStream(descriptor);
  }

  /** Runs a step on the writing thread, after all those before it. */
  void inTurn(Runnable step) {
    stepsQueued.incrementAndGet();
    writer.execute(
        () -> {
          try {
            step.run();
          } finally {
            stepsDone.incrementAndGet();
          }
        });
  }

  /** For a step. It blocks. */
  void write(byte[] bytes) throws IOException {
    target.write(bytes);
  }

  /** Keeps the JVM alive for the steps that are queued now. */
  void holdJvm() {
    long queued = stepsQueued.get();
    JvmHold.until(name, () -> stepsDone.get() >= queued);
  }
}
