package io.phaseloop.rxjava;

import static java.util.Objects.requireNonNull;

import io.phaseloop.Lane;
import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.TestLoop;
import io.phaseloop.internal.engine.NettyVersion;
import io.reactivex.rxjava3.core.Scheduler;
import io.reactivex.rxjava3.disposables.CompositeDisposable;
import io.reactivex.rxjava3.disposables.Disposable;
import java.util.List;

/**
 * RxJava schedulers that run on loops. Every method, and every scheduler, is thread-safe.
 *
 * <pre>{@code
 * Disposable undo = LoopRxSchedulers.install();
 *
 * Single<String> thread = Single.fromCallable(() -> Thread.currentThread().getName());
 * System.out.println(thread.subscribeOn(Schedulers.single()).blockingGet());
 * undo.dispose();
 * }</pre>
 *
 * <p>They follow the stock schedulers' contract, hooks included. On loops that you pass in,
 * disposing a running task never interrupts it.
 */
public final class LoopRxSchedulers {
  private LoopRxSchedulers() {}

  /** A scheduler on this one loop. Shutting it down cancels its tasks and leaves the loop alone. */
  public static Scheduler from(Loop loop) {
    return new LoopRxScheduler(List.of(requireNonNull(loop, "loop must not be null")));
  }

  /**
   * A scheduler on these loops. Immediate tasks are spread over them. A delayed task that is asked
   * for on one of them stays there, and a worker settles on its loop at its first task.
   */
  public static Scheduler from(LoopGroup loops) {
    return new LoopRxScheduler(requireNonNull(loops, "loops must not be null").loops());
  }

  /**
   * A scheduler on a lane of the worker pool, for work that blocks or computes. Unlike on a loop,
   * disposing a running task interrupts it, as with {@code io()}. Shutting the scheduler down
   * cancels its own tasks and leaves the lane alone.
   */
  public static Scheduler from(Lane lane) {
    return new LaneRxScheduler(lane);
  }

  /**
   * Puts {@code Schedulers.computation()} and {@code single()} on daemon loops of their own, which
   * start and end as the stock threads would. A scheduler handler that you have set is given them
   * in place of the stock ones. Other schedulers stay as they are. An operator keeps the scheduler
   * that it was assembled with, so call this first.
   *
   * @return what undoes it. Installs nest, and may be undone in any order
   * @throws IllegalStateException after {@code RxJavaPlugins.lockdown()}
   */
  public static Disposable install() {
    NettyVersion.require();
    return SharedRxSchedulers.install(null);
  }

  /**
   * Like {@link #install()}, with {@code computation()} as {@link #from(LoopGroup)}. A timeout that
   * stays on its loop cannot fire while that loop is stuck in the work that it guards.
   */
  public static Disposable install(LoopGroup loops) {
    return SharedRxSchedulers.install(requireNonNull(loops, "loops must not be null").loops());
  }

  /**
   * Puts the shared schedulers on a test's virtual time, until that loop closes. {@code
   * computation()} and {@code single()} are the loop. {@code io()} is the blocking lane of its
   * pool, so tasks may block there, and the clock waits for them. Call it on the test's thread.
   *
   * @return what undoes it earlier
   */
  public static Disposable install(TestLoop test) {
    Loop loop = requireNonNull(test, "test must not be null").loop();
    CompositeDisposable undo = new CompositeDisposable();
    loop.onExit(code -> undo.dispose());
    undo.add(SharedRxSchedulers.install(loop, from(loop.pool().blocking())));
    return undo;
  }
}
