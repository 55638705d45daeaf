package io.phaseloop;

import static java.util.Objects.requireNonNull;

import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.ExternalListener;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Tells operations to stop; each then fails with the signal's {@link #reason()}. A signal comes
 * from an {@link AbortController}, {@link #timeout} or {@link #any}. It is thread-safe, and may be
 * shared between loops.
 *
 * <pre>{@code
 * AbortSignal signal =
 *     AbortSignal.any(shutdown.signal(), AbortSignal.timeout(Duration.ofSeconds(30)));
 * return Fs.readText(file, signal).catchError("ABORT_ERR", aborted -> "given up");
 * }</pre>
 */
public final class AbortSignal {
  /**
   * A combined signal points to its sources, and they point back only while it has a listener. So a
   * long-lived source does not collect the signals that were once derived from it.
   */
  private final List<AbortSource> sources;

  /**
   * The abort that this signal reports, fixed when first seen. Two sources may abort at the same
   * time, and the reason must not change afterwards.
   */
  private final AtomicReference<AbortSource.@Nullable Abort> seen = new AtomicReference<>();

  AbortSignal(AbortSource source) {
    this(List.of(source));
  }

  private AbortSignal(List<AbortSource> sources) {
    this.sources = sources;
  }

  /**
   * A signal that aborts after this time, with a {@link TimeoutException} as the cause. Call it on
   * a loop; its timer does not keep that loop alive.
   */
  public static AbortSignal timeout(Duration limit) {
    Engine engine = Engine.require("AbortSignal.timeout");
    return new AbortSignal(AbortTimeout.start(engine, limit));
  }

  /** A signal that aborts with the first of these to do so. */
  public static AbortSignal any(AbortSignal... signals) {
    requireNonNull(signals, "signals must not be null");
    return any(Arrays.asList(signals));
  }

  /** A signal that aborts with the first of these to do so. */
  public static AbortSignal any(List<AbortSignal> signals) {
    requireNonNull(signals, "signals must not be null");
    return new AbortSignal(
        signals.stream()
            .flatMap(each -> requireNonNull(each, "signals must not contain null").sources.stream())
            .distinct()
            .toList());
  }

  public boolean isAborted() {
    return firstAbort() != null;
  }

  /**
   * What aborted operations fail with: the same exception each time.
   *
   * @throws IllegalStateException if the signal has not aborted
   */
  public AbortException reason() {
    AbortSource.Abort abort = firstAbort();
    if (abort == null) {
      throw new IllegalStateException("The signal has not aborted. Ask isAborted() first");
    }
    return abort.reason();
  }

  /** Throws the reason, if there is one: for long work to call between steps, on any thread. */
  public void throwIfAborted() {
    if (isAborted()) {
      throw reason();
    }
  }

  /**
   * Calls a listener once, on the caller's loop, when the signal aborts. If it has already, that is
   * on the next tick; JavaScript would never call it, which would lose a race with another thread.
   * The wait does not keep the loop alive. If the signal outlives the operation, remove the
   * listener when that ends.
   */
  public Registration onAbort(Consumer<? super AbortException> listener) {
    Engine engine = Engine.require("AbortSignal.onAbort");
    Listening listening = new Listening(engine, listener);
    if (isAborted()) {
      engine.nextTick(listening::fire);
    }
    return listening;
  }

  private AbortSource.@Nullable Abort firstAbort() {
    AbortSource.Abort first = null;
    for (AbortSource source : sources) {
      AbortSource.Abort abort = source.state();
      if (abort != null && (first == null || abort.order() < first.order())) {
        first = abort;
      }
    }
    if (first != null) {
      seen.compareAndSet(null, first);
    }
    return seen.get();
  }

  /** One listener. Only the sources hold it. */
  private final class Listening extends ExternalListener<AbortException> implements Registration {
    private final List<Registration> watches = new ArrayList<>(sources.size());

    Listening(Engine engine, Consumer<? super AbortException> listener) {
      super(engine, "AbortSignal.onAbort", listener);
      start();
      for (AbortSource source : sources) {
        watches.add(source.watch(this::aborted));
      }
    }

    private void aborted() {
      if (loop().inLoop()) {
        fire();
      } else {
        loop().tryExecute(this::fire);
      }
    }

    void fire() {
      if (isListening()) {
        remove();
        callOrReport(reason());
      }
    }

    @Override
    protected void leaveSource() {
      watches.forEach(Registration::remove);
    }
  }
}
