package io.phaseloop;

import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.util.Scope;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * The timer behind {@link AbortSignal#timeout}. Most work ends long before its limit, so the timer
 * holds its signal weakly unless that has a listener. The timers of signals that have been garbage
 * collected are cancelled when the loop next makes such a signal.
 */
final class AbortTimeout extends WeakReference<AbortSource> implements Runnable {
  private final Duration limit;
  private @Nullable Timer timer;

  /** Written under the source's lock. */
  @SuppressWarnings("UnusedVariable") // It only keeps the source from being garbage collected.
  private @Nullable AbortSource held;

  private AbortTimeout(AbortSource source, Duration limit, ReferenceQueue<AbortSource> dropped) {
    super(source, dropped);
    this.limit = limit;
  }

  static AbortSource start(Engine engine, Duration limit) {
    ReferenceQueue<AbortSource> dropped = Loop.of(engine).droppedTimeouts;
    for (Reference<?> each; (each = dropped.poll()) != null; ) {
      ((AbortTimeout) each).cancel();
    }
    AbortSource source = new AbortSource();
    AbortTimeout timeout = new AbortTimeout(source, limit, dropped);
    source.timeout = timeout;
    // Listeners bring their own async locals, and the timer must not keep those of this moment.
    Scope.run(null, () -> timeout.timer = Timeout.start(engine, timeout, limit, false).unref());
    return source;
  }

  void setListenedTo(boolean listenedTo) {
    held = listenedTo ? get() : null;
  }

  @Override
  public void run() {
    timer = null;
    AbortSource source = get();
    if (source != null) {
      source.abort(new TimeoutException("Timed out after " + limit));
    }
  }

  private void cancel() {
    if (timer != null) {
      timer.cancel();
    }
  }
}
