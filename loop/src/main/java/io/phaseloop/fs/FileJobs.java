package io.phaseloop.fs;

import static java.util.Objects.requireNonNull;

import io.phaseloop.AbortSignal;
import io.phaseloop.Lane;
import io.phaseloop.Promise;
import io.phaseloop.Resolvers;
import io.phaseloop.ThrowingFunction;
import io.phaseloop.ThrowingRunnable;
import io.phaseloop.ThrowingSupplier;
import io.phaseloop.WorkerPool;
import io.phaseloop.internal.engine.Completion;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.FinalWrites;
import io.phaseloop.internal.engine.Handle;
import io.phaseloop.internal.support.Pools;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Sends file work to the calling loop's pool. {@code caller} names the public method, for the error
 * that is thrown if this thread runs no loop.
 */
final class FileJobs {
  private FileJobs() {}

  static <T> Promise<T> get(String caller, FileCall call, ThrowingSupplier<T> work) {
    return Pools.current(caller).files().submit(() -> call.get(work));
  }

  static Promise<Void> run(String caller, FileCall call, ThrowingRunnable work) {
    return Pools.current(caller).files().run(() -> call.run(work));
  }

  /**
   * Runs work that opens a file, and gives it the file's stats. Opening a pipe or a device can
   * block for ever, so for those the work runs in the blocking lane, not the files lane.
   */
  static <T> Promise<T> opening(
      WorkerPool pool,
      FileCall call,
      @Nullable AbortSignal signal,
      ThrowingFunction<Optional<Stats>, T> work) {
    Resolvers<T> outcome = Promise.withResolvers();
    submit(
            pool.files(),
            signal,
            () -> {
              Optional<Stats> stats = look(call.path());
              return new Attempt<>(stats, mayBlock(stats) ? null : work.apply(stats));
            })
        .whenSettled(
            attempt -> {
              if (attempt.result != null) {
                outcome.resolve(attempt.result);
              } else {
                submit(pool.blocking(), signal, () -> work.apply(attempt.stats))
                    .whenSettled(outcome::resolve, outcome::reject);
              }
            },
            outcome::reject);
    return Pools.unlessAborted(outcome.promise(), signal);
  }

  /**
   * Settles in a later poll phase, as a job with nothing to do would, but wakes no thread. Work
   * that an earlier job did in advance is reported this way, so that callbacks keep Node's order.
   */
  static Promise<Boolean> nextPoll(Engine engine) {
    Resolvers<Boolean> polled = Promise.withResolvers();
    Completion nothing =
        new Completion() {
          @Override
          public void run() {
            polled.resolve(true);
          }
        };
    engine.jobs().begin(nothing);
    engine.jobs().finish(nothing);
    return polled.promise();
  }

  /** Makes {@code Loop.close} wait for this write. */
  static <T extends @Nullable Object> Promise<T> awaitedByClose(Promise<T> write) {
    Handle pending =
        new Handle(Engine.require("A write")) {
          @Override
          protected void closing(FinalWrites finalWrites) {
            finalWrites.until(() -> !isOpen(), () -> 0);
          }
        };
    pending.setReferenced(false);
    pending.open();
    return write.andFinally(pending::release);
  }

  /** Like {@link #opening}, for work that opens both of a call's files. */
  static Promise<Void> openingBoth(String caller, FileCall call, ThrowingRunnable work) {
    WorkerPool pool = Pools.current(caller);
    Path destination = requireNonNull(call.destination());
    return pool.files()
        .submit(
            () -> {
              if (mayBlock(look(call.path())) || mayBlock(look(destination))) {
                return false;
              }
              call.run(work);
              return true;
            })
        .thenCompose(done -> done ? Promise.resolve() : pool.blocking().run(() -> call.run(work)));
  }

  static boolean mayBlock(Optional<Stats> stats) {
    return stats.isPresent() && stats.get().isOther();
  }

  private static Optional<Stats> look(Path path) {
    try {
      return Optional.of(Stats.of(path));
    } catch (IOException e) {
      return Optional.empty(); // Opening it will create it, or say what is wrong.
    }
  }

  private static <T> Promise<T> submit(
      Lane lane, @Nullable AbortSignal signal, ThrowingSupplier<T> job) {
    return signal == null ? lane.submit(job) : lane.submit(job, signal);
  }

  private record Attempt<T>(Optional<Stats> stats, @Nullable T result) {}
}
