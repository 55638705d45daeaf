package io.phaseloop;

import io.phaseloop.internal.util.MemberList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The state of one {@link AbortController}. Thread-safe; its lock is never held over a callback.
 */
final class AbortSource {
  private static final AtomicLong ABORTS = new AtomicLong();

  /** The order tells which of several sources came first. */
  record Abort(AbortException reason, long order) {}

  private final MemberList<Runnable> watchers = new MemberList<>();
  private volatile @Nullable Abort abort;

  /** Set before the source is shared, if a timer aborts it. */
  @Nullable AbortTimeout timeout;

  @Nullable Abort state() {
    return abort;
  }

  void abort(@Nullable Throwable cause) {
    List<Runnable> waiting;
    synchronized (this) {
      if (abort != null) {
        return;
      }
      abort = new Abort(new AbortException(cause), ABORTS.incrementAndGet());
      waiting = watchers.snapshot();
      watchers.clear();
      timeout = null;
    }
    waiting.forEach(Runnable::run);
  }

  /** The watcher runs on the aborting thread. It misses an earlier abort: check afterwards. */
  synchronized Registration watch(Runnable watcher) {
    MemberList.Entry<Runnable> entry = watchers.add(watcher);
    watchersChanged();
    return () -> {
      synchronized (this) {
        entry.remove();
        watchersChanged();
      }
    };
  }

  private void watchersChanged() {
    if (timeout != null) {
      timeout.setListenedTo(!watchers.isEmpty());
    }
  }
}
