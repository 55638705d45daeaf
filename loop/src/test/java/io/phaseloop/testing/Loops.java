package io.phaseloop.testing;

import io.phaseloop.Hook;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.ThrowingSupplier;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.support.Engines;
import java.lang.ref.Reference;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;

/** Ways for a test to meet a loop that runs on another thread. */
public final class Loops {
  private Loops() {}

  public static Engine engine(Loop loop) {
    return Engines.of(loop);
  }

  /** Adds a hook that closes itself before its first call. */
  public static void once(Function<Runnable, Hook> phase, Runnable callback) {
    Hook[] hook = new Hook[1];
    hook[0] =
        phase.apply(
            () -> {
              hook[0].close();
              callback.run();
            });
  }

  /** Computes a value on the loop. */
  public static <T> T ask(Loop loop, ThrowingSupplier<T> question) {
    return loop.call(() -> Promise.resolve(question.get())).join();
  }

  /** Runs an action on the loop, and waits for it. */
  public static void tell(Loop loop, Runnable action) {
    loop.call(() -> Promise.resolve().thenRun(action::run)).join();
  }

  /** Returns once the loop has been through a whole iteration that began after this call. */
  public static void turn(Loop loop) {
    loop.call(() -> loop.immediate().thenCompose(first -> loop.immediate())).join();
  }

  /** Holds the loop inside a task until the returned future is completed. */
  public static CompletableFuture<Void> hold(Loop loop) {
    CompletableFuture<Void> held = new CompletableFuture<>();
    CompletableFuture<Void> release = new CompletableFuture<>();
    loop.execute(
        () -> {
          held.complete(null);
          release.join();
        });
    held.join();
    return release;
  }

  public static <T> CompletableFuture<T> onNewThread(String name, Supplier<T> work) {
    return CompletableFuture.supplyAsync(
        work,
        task -> {
          Thread thread = new Thread(task, name);
          thread.setDaemon(true);
          thread.start();
        });
  }

  public static CompletableFuture<Void> runOnNewThread(String name, Runnable work) {
    return onNewThread(
        name,
        () -> {
          work.run();
          return null;
        });
  }

  /** Waits until a loop with no channel has gone to sleep on this thread. */
  @SuppressWarnings("ThreadPriorityCheck") // No event marks that moment.
  public static void awaitParked(Thread thread) {
    while (thread.getState() == Thread.State.RUNNABLE) {
      Thread.yield();
    }
  }

  /** Like {@link #survivors(Collection)}, while the holder is in use. */
  public static long survivors(Collection<? extends Reference<?>> references, Object holder) {
    try {
      return survivors(references);
    } finally {
      Reference.reachabilityFence(holder);
    }
  }

  /** How many of these objects outlive a few full collections. */
  public static long survivors(Collection<? extends Reference<?>> references) {
    long left = references.size();
    for (int round = 0; round < 3 && left > 0; round++) {
      System.gc();
      left = references.stream().filter(reference -> reference.get() != null).count();
    }
    return left;
  }
}
