package io.phaseloop.fs;

import static java.util.Objects.requireNonNull;

import io.phaseloop.Lane;
import io.phaseloop.Promise;
import io.phaseloop.Resolvers;
import io.phaseloop.ThrowingConsumer;
import io.phaseloop.ThrowingFunction;
import io.phaseloop.ThrowingSupplier;
import io.phaseloop.WorkerPool;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Handle;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Optional;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A file that stays open between jobs, for a handle or a stream. Its steps take effect in the order
 * they were asked for, and only reads overlap. It does not keep the loop alive, and is closed if
 * the loop ends first. The loop's thread owns it, apart from the {@link Descriptor}.
 */
final class OpenFile extends Handle {
  final Engine engine;
  final Path path;
  private final WorkerPool pool;
  private final Descriptor descriptor = new Descriptor();
  private final ArrayDeque<Step<?>> waiting = new ArrayDeque<>();
  private int running;
  private boolean onlyReadsRun;

  /** Volatile for the one reader on another thread: a collected handle's cleaner. */
  private volatile @Nullable Promise<Void> closing;

  /** Opens nothing yet. */
  OpenFile(String caller, Path path) {
    this(Engine.require(caller), requireNonNull(path, "path must not be null"));
  }

  private OpenFile(Engine engine, Path path) {
    super(engine);
    this.engine = engine;
    this.path = path;
    this.pool = WorkerPool.current();
    setReferenced(false);
  }

  /** The first step. The opener names its own failure. */
  Promise<OpenFile> open(ThrowingSupplier<FileChannel> opener) {
    open();
    return enqueue(
        false,
        () ->
            FileJobs.opening(
                    pool,
                    new FileCall("open", path),
                    null,
                    stats -> {
                      descriptor.attach(opener.get(), stats);
                      return this;
                    })
                .catchCompose(
                    error -> {
                      release();
                      return Promise.reject(error);
                    }));
  }

  /** Whether it is a pipe or a device. Known once the file is open. */
  boolean mayBlock() {
    return descriptor.mayBlock;
  }

  /** The size that it had just before it was opened; 0 unless it is a regular file. */
  long sizeAtOpen() {
    return descriptor.size;
  }

  /** Null unless it is open. */
  @Nullable FileChannel channel() {
    synchronized (descriptor) {
      return descriptor.channel;
    }
  }

  /** A step that changes nothing, and so may run beside others of its kind. */
  <T> Promise<T> read(String operation, ThrowingFunction<FileChannel, T> work) {
    FileCall call = new FileCall(operation, path);
    return step(true, call, () -> lane().submit(descriptor.lend(call, work)));
  }

  /** A step that runs alone. */
  Promise<Void> change(String operation, ThrowingConsumer<FileChannel> work) {
    FileCall call = new FileCall(operation, path);
    ThrowingFunction<FileChannel, Boolean> function =
        channel -> {
          work.accept(channel);
          return true;
        };
    return step(false, call, () -> lane().run(descriptor.lend(call, function)::get));
  }

  /** The last step, however often it is asked for. */
  Promise<Void> close() {
    Promise<Void> closed = closing;
    if (closed == null) {
      closed = enqueue(false, this::closeNow);
      closing = closed;
    }
    return closed;
  }

  /** Any thread may ask. */
  boolean isClosing() {
    return closing != null;
  }

  /** Like {@link #close}, and does not wait for a pipe or a device to answer an earlier step. */
  Promise<Void> cutOff() {
    if (closing == null && mayBlock()) {
      closing = closeNow();
    }
    return close();
  }

  private Promise<Void> closeNow() {
    FileCall call = new FileCall("close", path);
    return lane()
        .run(() -> call.run(descriptor::close))
        .catchCompose(
            error -> {
              if (!(error instanceof RejectedExecutionException)) {
                return Promise.reject(error);
              }
              call.run(descriptor::close); // A moment's wait on the loop is better than a leak.
              return Promise.resolve();
            })
        .andFinally(this::release);
  }

  @Override
  protected void abandon() {
    descriptor.abandon();
  }

  private Lane lane() {
    return mayBlock() ? pool.blocking() : pool.files();
  }

  private <T> Promise<T> step(boolean isRead, FileCall call, Supplier<Promise<T>> start) {
    return closing == null ? enqueue(isRead, start) : Promise.reject(call.failure("EBADF"));
  }

  private <T> Promise<T> enqueue(boolean isRead, Supplier<Promise<T>> start) {
    Step<T> step = new Step<>(isRead, start, Promise.withResolvers());
    waiting.add(step);
    advance();
    return step.outcome.promise();
  }

  private void advance() {
    for (Step<?> next;
        (next = waiting.peek()) != null && (running == 0 || (next.isRead && onlyReadsRun)); ) {
      waiting.remove();
      running++;
      onlyReadsRun = next.isRead;
      begin(next);
    }
  }

  private <T> void begin(Step<T> step) {
    step.start
        .get()
        .whenSettled(
            value -> {
              step.outcome.resolve(value);
              ended();
            },
            error -> {
              step.outcome.reject(error);
              ended();
            });
  }

  private void ended() {
    if (--running == 0) {
      descriptor.recallLoans();
    }
    advance();
  }

  private record Step<T>(boolean isRead, Supplier<Promise<T>> start, Resolvers<T> outcome) {}

  /**
   * The channel, shared with pool threads under this object's lock. When the loop ends, jobs that
   * are under way finish, and the last one out closes it.
   */
  private static final class Descriptor {
    volatile boolean mayBlock;
    volatile long size;
    private @Nullable FileChannel channel;
    private int loans;
    private boolean abandoned;

    void attach(FileChannel opened, Optional<Stats> stats) {
      synchronized (this) {
        channel = opened;
        mayBlock = FileJobs.mayBlock(stats);
        size = stats.filter(Stats::isFile).map(Stats::size).orElse(0L);
      }
      closeIfForsaken();
    }

    <T> ThrowingSupplier<T> lend(FileCall call, ThrowingFunction<FileChannel, T> work) {
      FileChannel lent;
      synchronized (this) {
        loans++;
        lent = channel;
      }
      return () -> {
        try {
          if (lent == null) {
            throw call.failure("EBADF");
          }
          return call.get(() -> work.apply(lent));
        } finally {
          synchronized (this) {
            loans--;
          }
          closeIfForsaken();
        }
      };
    }

    /** No job is under way, so a loan that is still counted went to one that the lane refused. */
    synchronized void recallLoans() {
      loans = 0;
    }

    void abandon() {
      synchronized (this) {
        abandoned = true;
      }
      closeIfForsaken();
    }

    void close() throws IOException {
      FileChannel open;
      synchronized (this) {
        open = channel;
        channel = null;
      }
      if (open != null) {
        open.close();
      }
    }

    private void closeIfForsaken() {
      synchronized (this) {
        if (!abandoned || (loans > 0 && !mayBlock)) {
          return;
        }
      }
      try {
        close();
      } catch (IOException e) {
        System.getLogger("io.phaseloop")
            .log(System.Logger.Level.WARNING, "A file that outlived its loop failed to close", e);
      }
    }
  }
}
