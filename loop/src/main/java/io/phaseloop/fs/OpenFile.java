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
import io.phaseloop.internal.engine.FinalWrites;
import io.phaseloop.internal.engine.Handle;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A file that stays open between jobs, for a handle or a stream. Its steps take effect in the order
 * they were asked for, and only reads overlap. It does not keep the loop alive. If the loop ends
 * first, its writes are still made, and it is closed. The loop's thread owns it, apart from the
 * {@link Descriptor}.
 */
final class OpenFile extends Handle {
  final Engine engine;
  final Path path;
  private final WorkerPool pool;
  private final Descriptor descriptor;
  private final ArrayDeque<Step<?>> waiting = new ArrayDeque<>();
  private int running;
  private boolean onlyReadsRun;
  private long stepsEnded;
  private boolean written;
  private boolean abandoned;
  private @Nullable Writer writer;

  /** Volatile because the cleaner thread reads it when a {@link FileHandle} is collected. */
  private volatile @Nullable Promise<Void> closing;

  /** A stream that holds writes of its own for this file. */
  interface Writer {
    /** See {@link Handle#closing}. */
    void closing(FinalWrites finalWrites);

    /** The loop has ended. This is the last moment to ask for a {@link #change}. */
    void handOver();
  }

  /** Opens nothing yet. */
  OpenFile(String caller, Path path) {
    this(Engine.require(caller), requireNonNull(path, "path must not be null"));
  }

  private OpenFile(Engine engine, Path path) {
    super(engine);
    this.engine = engine;
    this.path = path;
    this.descriptor = new Descriptor(path);
    this.pool = WorkerPool.current();
    setReferenced(false);
  }

  /** The first step. What the opener throws must be a coded error already. */
  Promise<OpenFile> open(ThrowingSupplier<FileChannel> opener) {
    return open(opener, channel -> false);
  }

  /**
   * Like {@link #open(ThrowingSupplier)}, and saves trips to the pool on a regular file that is not
   * empty: the same job runs {@code firstUse}, which must not throw, and closes the file if that
   * returns true. {@link #close} still has to be called, and reports how the closing went.
   */
  Promise<OpenFile> open(ThrowingSupplier<FileChannel> opener, Predicate<FileChannel> firstUse) {
    open();
    return enqueue(
        false,
        null,
        () ->
            FileJobs.opening(
                    pool,
                    new FileCall("open", path),
                    null,
                    stats -> {
                      descriptor.open(opener, stats, firstUse);
                      return this;
                    })
                .catchCompose(
                    error -> {
                      release();
                      return Promise.reject(error);
                    }));
  }

  void setWriter(Writer stream) {
    writer = stream;
  }

  /** Whether it is a pipe or a device. Known once the file is open. */
  boolean mayBlock() {
    return descriptor.mayBlock;
  }

  /** The size that it had when it was opened; 0 unless it is a regular file. */
  long sizeAtOpen() {
    return descriptor.size;
  }

  /** Null unless it is open. */
  @Nullable FileChannel channel() {
    return descriptor.channel();
  }

  /** A step that changes nothing, and so may run beside others of its kind. */
  <T> Promise<T> read(String operation, ThrowingFunction<FileChannel, T> work) {
    FileCall call = new FileCall(operation, path);
    return step(null, call, () -> lane().submit(descriptor.job(call, work)));
  }

  /** A step that runs alone. */
  Promise<Void> change(String operation, ThrowingConsumer<FileChannel> work) {
    FileCall call = new FileCall(operation, path);
    ThrowingFunction<FileChannel, Boolean> function =
        channel -> {
          work.accept(channel);
          return true;
        };
    written = true;
    return step(work, call, () -> lane().run(descriptor.job(call, function)::get));
  }

  /**
   * A {@link #change} that only {@link #close} may follow. Its job closes the file too, which saves
   * a trip to the pool; {@code close} reports how that went.
   */
  Promise<Void> lastChange(String operation, ThrowingConsumer<FileChannel> work) {
    return change(
        operation,
        channel -> {
          work.accept(channel);
          descriptor.closeEarly();
        });
  }

  /** The last step, however often it is asked for. */
  Promise<Void> close() {
    Promise<Void> closed = closing;
    if (closed == null) {
      closed = enqueue(false, null, this::closeNow);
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
    if (descriptor.isClosedEarly()) {
      return FileJobs.nextPoll(engine)
          .thenRun(() -> call.run(descriptor::close))
          .andFinally(this::release);
    }
    return lane()
        .run(() -> call.run(descriptor::close))
        .catchCompose(
            error -> {
              if (!(error instanceof RejectedExecutionException)) {
                return Promise.reject(error);
              }
              call.run(descriptor::close); // The lane is full: block the loop, or leak.
              return Promise.resolve();
            })
        .andFinally(this::release);
  }

  @Override
  protected void closing(FinalWrites finalWrites) {
    if (writer != null) {
      writer.closing(finalWrites);
    } else if (written) {
      long lastStep = stepsEnded + running + waiting.size();
      finalWrites.until(() -> stepsEnded >= lastStep || mayBlock(), () -> stepsEnded);
    }
  }

  @Override
  protected void abandon() {
    abandoned = true;
    if (writer != null) {
      writer.handOver();
    }
    List<ThrowingConsumer<FileChannel>> changes = new ArrayList<>();
    for (Step<?> step : waiting) {
      if (step.change != null) {
        changes.add(step.change);
      }
    }
    descriptor.abandon(changes);
  }

  private Lane lane() {
    return mayBlock() ? pool.blocking() : pool.files();
  }

  private <T> Promise<T> step(
      @Nullable ThrowingConsumer<FileChannel> change, FileCall call, Supplier<Promise<T>> start) {
    return closing == null
        ? enqueue(change == null, change, start)
        : Promise.reject(call.failure("EBADF"));
  }

  private <T> Promise<T> enqueue(
      boolean isRead, @Nullable ThrowingConsumer<FileChannel> change, Supplier<Promise<T>> start) {
    Step<T> step = new Step<>(isRead, change, start, Promise.withResolvers());
    waiting.add(step);
    if (!abandoned) {
      advance();
    }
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
    stepsEnded++;
    if (--running == 0) {
      descriptor.noJobRuns();
    }
    advance();
  }

  private record Step<T>(
      boolean isRead,
      @Nullable ThrowingConsumer<FileChannel> change,
      Supplier<Promise<T>> start,
      Resolvers<T> outcome) {}
}
