package io.phaseloop.internal.engine;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A loop's {@link Listener} on something that outlives the loop. {@link #abandon()} takes it off
 * that source, whether the user removes it or the loop ends first. It does not keep the loop alive.
 */
public abstract class ListenerHandle<T extends @Nullable Object> extends Handle {
  public final Engine engine;
  private final Listener<T> listener;

  protected ListenerHandle(Engine engine, String operation, Consumer<? super T> callback) {
    super(engine);
    this.engine = engine;
    this.listener =
        new Listener<T>(engine, operation, callback) {
          @Override
          void detach() {
            if (isOpen()) {
              release();
              abandon();
            }
          }
        };
    setReferenced(false);
  }

  /** Does nothing the second time, or once the loop has ended. */
  public final void remove() {
    listener.remove();
  }

  /** Calls the listener. An exception is reported to the loop. */
  protected final void call(T value) {
    try {
      listener.call(value, null);
    } catch (Throwable thrown) {
      engine.report(thrown);
    }
  }

  @Override
  protected abstract void abandon();
}
