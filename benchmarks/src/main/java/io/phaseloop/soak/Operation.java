package io.phaseloop.soak;

import io.phaseloop.AbortController;
import io.phaseloop.AbortSignal;
import io.phaseloop.CodedError;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.ThrowingConsumer;
import io.phaseloop.ThrowingRunnable;
import io.phaseloop.reactor.LoopSchedulers;
import io.phaseloop.stream.LoopStream;
import java.io.IOException;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

/**
 * One piece of work. It must end once: with the right result, or with an error after it was
 * cancelled. It draws its choices on the loop that starts it, and may end on any thread.
 */
final class Operation {
  /** The run's own signal, which never aborts. What stays attached to it shows as a leak. */
  private static final AbortSignal FOREVER = new AbortController().signal();

  private static final int CANCEL_ONE_IN = 4;

  final String kind;
  final SplittableRandom random;
  private final Ledger ledger;
  private final long seed;
  private volatile boolean cancelled;

  Operation(Ledger ledger, String kind, long seed) {
    this.ledger = ledger;
    this.kind = kind;
    this.seed = seed;
    this.random = new SplittableRandom(seed);
  }

  /** From 1 to the limit, with each order of magnitude as likely as another. */
  int upTo(int limit) {
    return (int) Math.round(Math.pow(limit, random.nextDouble()));
  }

  /** Perhaps cancels: at once, in this iteration, or within 30 ms, which may be after the end. */
  void maybeCancel(Runnable how) {
    if (random.nextInt(CANCEL_ONE_IN) != 0) {
      return;
    }
    Runnable cancel =
        () -> {
          cancelled = true;
          how.run();
        };
    switch (random.nextInt(5)) {
      case 0 -> Loop.current().nextTick(cancel);
      case 1 -> Loop.current().setImmediate(cancel);
      default -> Loop.current().setTimeout(cancel, Duration.ofMillis(upTo(30)));
    }
  }

  AbortSignal signal() {
    AbortController own = new AbortController();
    maybeCancel(own::abort);
    return AbortSignal.any(FOREVER, own.signal());
  }

  /** For work that the other side may cancel, or that is made to fail. */
  void mayFail() {
    cancelled = true;
  }

  <T extends @Nullable Object> void endWith(Promise<T> result, ThrowingConsumer<T> check) {
    var unused = result.whenSettled(value -> complete(() -> check.accept(value)), this::fail);
  }

  /** Subscribes, and perhaps disposes. The end is taken on this loop, where the dispose is too. */
  void endWith(Mono<?> result, ThrowingRunnable check) {
    Disposable subscription =
        result
            .publishOn(LoopSchedulers.from(Loop.current()))
            .subscribe(value -> {}, this::fail, () -> complete(check));
    maybeCancel(
        () -> {
          subscription.dispose();
          endUnlessEnded();
        });
  }

  void complete(ThrowingRunnable check) {
    try {
      check.run();
    } catch (Exception | AssertionError wrong) {
      ledger.fault(this + " has a wrong result", wrong);
    }
    ledger.end(this, true);
  }

  void fail(Throwable error) {
    boolean explained =
        error instanceof CodedError
            || error instanceof IOException
            || error instanceof CancellationException;
    if (!cancelled || !explained) {
      ledger.fault(this + " failed", error);
    }
    ledger.end(this, false);
  }

  /** For a cancel that reports nothing. Whatever the work reports after this is a second end. */
  void endUnlessEnded() {
    if (ledger.isOpen(this)) {
      fail(new CancellationException());
    }
  }

  /** The stream's close event is an operation too, and so must come once. */
  <S extends LoopStream> S watch(S stream) {
    Operation closing = ledger.begin("close event", seed);
    stream.onClose(() -> closing.complete(() -> {}));
    return stream;
  }

  static void require(boolean condition, String problem) {
    if (!condition) {
      throw new AssertionError(problem);
    }
  }

  @Override
  public String toString() {
    return kind + " with seed " + seed;
  }
}
