package io.phaseloop.reactor;

import static java.util.Objects.requireNonNull;

import io.phaseloop.Lane;
import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.TestLoop;
import io.phaseloop.internal.support.LaneGroup;
import java.util.List;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.scheduler.Scheduler;

/**
 * Reactor schedulers that run on loops. Every method, and every scheduler, is thread-safe.
 *
 * <pre>{@code
 * Disposable undo = LoopSchedulers.install(); // RxJava: LoopRxSchedulers.install()
 *
 * String thread =
 *     Mono.delay(Duration.ofMillis(10)).map(tick -> Thread.currentThread().getName()).block();
 * System.out.println(thread);
 *
 * undo.dispose();
 * }</pre>
 *
 * <p>They follow the stock schedulers' contract, hooks included. On loops that you pass in,
 * cancelling a running task never interrupts it. {@code block()} on a loop throws.
 */
public final class LoopSchedulers {
  private LoopSchedulers() {}

  /** A scheduler on this one loop. Disposing it cancels its tasks and leaves the loop running. */
  public static Scheduler from(Loop loop) {
    return new LoopScheduler(List.of(requireNonNull(loop, "loop must not be null")));
  }

  /**
   * A scheduler on these loops. Immediate tasks are spread over them. A delayed task that is asked
   * for on one of them stays there, and a worker settles on its loop at its first task.
   */
  public static Scheduler from(LoopGroup loops) {
    return new LoopScheduler(requireNonNull(loops, "loops must not be null").loops());
  }

  /**
   * A scheduler on a lane of the worker pool, for work that blocks or computes. Unlike on a loop,
   * {@code block()} is allowed there, and cancelling a running task interrupts it, as with {@code
   * boundedElastic()}. Disposing the scheduler cancels its own tasks and leaves the lane alone.
   */
  public static Scheduler from(Lane lane) {
    return new LaneScheduler(new LaneGroup(lane, TaskErrors.RULE));
  }

  /**
   * Puts {@code Schedulers.parallel()} and {@code single()} on daemon loops of their own, and
   * {@code boundedElastic()} on a lane, which start and end as the stock threads would. One for
   * which you have set a factory or an executor decorator stays as it is. An operator keeps the
   * scheduler that it was assembled with, so call this first.
   *
   * @return what undoes it. Installs nest, and may be undone in any order
   */
  public static Disposable install() {
    return SharedSchedulers.install();
  }

  /**
   * Like {@link #install()}, with {@code parallel()} as {@link #from(LoopGroup)}. A timeout that
   * stays on its loop cannot fire while that loop is stuck in the work that it guards.
   */
  public static Disposable install(LoopGroup loops) {
    return SharedSchedulers.install(requireNonNull(loops, "loops must not be null").loops());
  }

  /**
   * Puts the shared schedulers on a test's virtual time, until that loop closes. {@code parallel()}
   * and {@code single()} are the loop. {@code boundedElastic()} is the blocking lane of its pool,
   * so tasks may block there, and the clock waits for them. Call it on the test's thread.
   *
   * @return what undoes it earlier
   */
  public static Disposable install(TestLoop test) {
    Loop loop = requireNonNull(test, "test must not be null").loop();
    Disposable.Composite undo = Disposables.composite();
    loop.onExit(code -> undo.dispose());
    undo.add(SharedSchedulers.install(loop));
    return undo;
  }
}
