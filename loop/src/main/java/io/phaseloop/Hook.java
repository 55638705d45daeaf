package io.phaseloop;

import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Handle;
import io.phaseloop.internal.util.MemberList;
import io.phaseloop.internal.watch.CallbackNames;

/**
 * A callback that runs in every iteration, from {@link Loop#onIdle} or {@link Loop#onPrepare}. Like
 * a libuv handle, it keeps {@link Loop#run} alive until it is closed or unref'd. It belongs to the
 * loop's thread.
 */
public final class Hook implements AutoCloseable {
  private final Engine engine;
  private final Handle handle;
  private final MemberList.Entry<Runnable> entry;

  Hook(Engine engine, MemberList<Runnable> phase, Runnable callback) {
    Runnable scoped = Scoped.runnable(callback);
    this.engine = engine;
    Handle hold =
        new Handle(engine) {
          @Override
          public Role role() {
            return Role.HOOK;
          }

          @Override
          public String describe() {
            return "idle or prepare hook for " + CallbackNames.of(scoped);
          }
        };
    hold.open();
    handle = hold;
    entry =
        phase.add(
            () -> {
              // An earlier hook of this iteration may have closed this one.
              if (hold.isOpen()) {
                scoped.run();
              }
            });
  }

  /** Stops the hook at once. */
  @Override
  public void close() {
    engine.checkThread("Hook.close");
    handle.release();
    entry.remove();
  }

  /** Stops the hook at once, and runs the callback in the next close phase. */
  public void close(Runnable onClosed) {
    Runnable scoped = Scoped.runnable(onClosed);
    close();
    engine.callbacks().addClosing(scoped);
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
