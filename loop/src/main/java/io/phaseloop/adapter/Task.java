package io.phaseloop.adapter;

import io.phaseloop.internal.engine.LoopTask;
import io.phaseloop.internal.util.Fields;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * A scheduler's immediate task, and its handle. Thread-safe. A cancel that races with the start may
 * lose either way, so neither needs an atomic operation.
 */
public abstract class Task extends LoopTask {
  private static final VarHandle OVER =
      Fields.handle(MethodHandles.lookup(), "over", boolean.class);

  private final TaskGroup group;
  private @Nullable Runnable body;
  private volatile boolean over;

  protected Task(TaskGroup group, Runnable body) {
    this.group = group;
    this.body = body;
  }

  /** Null after a cancel. */
  protected final @Nullable Runnable body() {
    return body;
  }

  @Override
  public final void run() {
    Runnable action = isDisposed() ? null : body;
    try {
      if (action != null) {
        action.run();
      }
    } catch (Throwable error) {
      group.pool.onFailure.report(error);
    } finally {
      OVER.setRelease(this, true);
    }
  }

  @Override
  protected final void abandon() {
    dispose();
  }

  public final void dispose() {
    body = null;
    OVER.setRelease(this, true);
  }

  public final boolean isDisposed() {
    return over || group.isDisposed();
  }
}
