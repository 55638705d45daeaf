package io.phaseloop.reactor;

import io.phaseloop.Lane;
import io.phaseloop.Loop;
import io.phaseloop.adapter.Installs;
import io.phaseloop.adapter.SharedLoops;
import io.phaseloop.adapter.TaskPool.Placement;
import io.phaseloop.reactor.internal.ReactorThreadMarker;
import java.util.concurrent.ThreadFactory;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/**
 * The factory that swaps Reactor's shared schedulers. Each call returns a fresh view, because
 * Reactor disposes what it gets, even on losing a race for first use.
 */
final class SharedSchedulers implements Schedulers.Factory {
  private static final Installs<Choice> INSTALLS =
      new Installs<>(SharedSchedulers::activate, SharedSchedulers::restore);

  /** What was there before the first install. Guarded by {@link #INSTALLS}. */
  private static @Nullable Before before;

  private record Before(Schedulers.Snapshot snapshot, Scheduler elastic) {}

  /** One install. Only a test's replaces {@code boundedElastic()}. */
  private record Choice(
      IntFunction<Scheduler> parallel, Supplier<Scheduler> single, @Nullable Lane blocking) {}

  private final Choice choice;

  /**
   * Changing the factory makes Reactor ask anew for {@code boundedElastic()} too, and dispose that
   * answer at the next change. It gets a view of the old one, which outlasts such changes.
   */
  private final Scheduler elastic;

  private SharedSchedulers(Choice choice, Scheduler elastic) {
    this.choice = choice;
    this.elastic = new KeptScheduler(elastic, SharedSchedulers::passOnShutdown);
  }

  static Disposable install(IntFunction<Scheduler> parallel) {
    return install(
        new Choice(
            parallel,
            () -> new LoopScheduler(SharedLoops.single("reactor"), Placement.SPREAD),
            null));
  }

  /** Puts all three on a test's loop and its pool. */
  static Disposable install(Loop loop) {
    return install(
        new Choice(
            size -> LoopSchedulers.from(loop),
            () -> LoopSchedulers.from(loop),
            loop.pool().blocking()));
  }

  private static Disposable install(Choice choice) {
    Runnable undo = INSTALLS.push(choice);
    new ReactorThreadMarker().mark();
    return Disposables.composite(undo::run);
  }

  private static void activate(Choice choice) {
    Scheduler elastic = before == null ? Schedulers.boundedElastic() : before.elastic();
    // Unlike setFactory, this disposes nothing: assembled pipelines keep working.
    Schedulers.Snapshot snapshot =
        Schedulers.setFactoryWithSnapshot(new SharedSchedulers(choice, elastic));
    if (before == null) {
      before = new Before(snapshot, elastic);
    }
    Schedulers.boundedElastic(); // Caches the view, so that a shutdown finds it.
  }

  /** {@code Schedulers.shutdownNow()} cannot see what an install has set aside. */
  private static void passOnShutdown() {
    if (isAskedBy("shutdownNow") && !isAskedBy("setFactory")) {
      INSTALLS.whileUndone(Schedulers::shutdownNow);
    }
  }

  private static void restore() {
    if (before != null) {
      // Takes our schedulers out first, or resetFrom would dispose them.
      Schedulers.setFactoryWithSnapshot(new Schedulers.Factory() {});
      Schedulers.resetFrom(before.snapshot());
      before = null;
    }
  }

  @Override
  public Scheduler newParallel(int size, ThreadFactory threads) {
    return isAskedBy("parallel")
        ? choice.parallel().apply(size)
        : Schedulers.Factory.super.newParallel(size, threads);
  }

  @Override
  public Scheduler newSingle(ThreadFactory threads) {
    return isAskedBy("single")
        ? choice.single().get()
        : Schedulers.Factory.super.newSingle(threads);
  }

  @Override
  public Scheduler newBoundedElastic(int cap, int queueCap, ThreadFactory threads, int ttlSeconds) {
    return isAskedBy("boundedElastic")
        ? elastic()
        : Schedulers.Factory.super.newBoundedElastic(cap, queueCap, threads, ttlSeconds);
  }

  /** Only the shared scheduler is made this way: Reactor has no public method for it. */
  @Override
  public Scheduler newThreadPerTaskBoundedElastic(int cap, int queueCap, ThreadFactory threads) {
    return elastic();
  }

  private Scheduler elastic() {
    Lane blocking = choice.blocking();
    return blocking == null ? elastic : LoopSchedulers.from(blocking);
  }

  /**
   * Whether this method of {@link Schedulers} is asking. The factory serves private schedulers too,
   * and their arguments may be the very same.
   */
  private static boolean isAskedBy(String method) {
    return StackWalker.getInstance()
        .walk(
            frames ->
                frames.anyMatch(
                    frame ->
                        frame.getMethodName().equals(method)
                            && frame.getClassName().equals(Schedulers.class.getName())));
  }
}
