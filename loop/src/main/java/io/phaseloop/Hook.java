package io.phaseloop;

import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Handle;
import io.phaseloop.internal.util.Roster;
import java.util.Objects;

/**
 * A callback that runs in every iteration, from {@link Loop#onIdle} or {@link Loop#onPrepare}. Like
 * a libuv handle, it keeps {@link Loop#run} alive until it is closed or unref'd. It belongs to the
 * loop's thread.
 */
public final class Hook {
  private final Engine engine;
  private final Handle handle;
  private final Roster.Entry<Runnable> entry;

  Hook(Engine engine, Roster<Runnable> phase, Runnable callback) {
    Objects.requireNonNull(callback, "callback must not be null");
    this.engine = engine;
    Handle hold = new Handle(engine) {};
    hold.open();
    handle = hold;
    entry =
        phase.add(
            () -> {
              // An earlier hook of this iteration may have closed this one.
              if (hold.isOpen()) {
                callback.run();
              }
            });
  }

  /** Stops the hook at once. */
  public void close() {
    engine.checkThread("Hook.close");
    handle.release();
    entry.remove();
  }

  /** Stops the hook at once, and runs the callback in the next close phase. */
  public void close(Runnable onClosed) {
    Objects.requireNonNull(onClosed, "onClosed must not be null");
    close();
    engine.callbacks().addClosing(onClosed);
  }

  public Hook ref() {
    engine.checkThread("Hook.ref");
    handle.setReferenced(true);
    return this;
  }

  public Hook unref() {
    engine.checkThread("Hook.unref");
    handle.setReferenced(false);
    return this;
  }

  public boolean hasRef() {
    engine.checkThread("Hook.hasRef");
    return handle.isReferenced();
  }
}
