package io.phaseloop.internal.engine;

import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A loop's listener on a source that is not the loop's own: a signal or an abort signal. Either may
 * outlive the other, so the listener leaves the source when the loop ends, and the loop holds it
 * only weakly. It does not keep the loop alive.
 */
public abstract class ExternalListener<T extends @Nullable Object> extends Listener<T> {
  private final Engine loop;
  private boolean listening;

  protected ExternalListener(Engine engine, String operation, Consumer<? super T> callback) {
    super(engine, operation, callback);
    this.loop = engine;
  }

  /** Takes the listener off its source. It runs once, on the loop. */
  protected abstract void leaveSource();

  /** Call it once the source holds the listener. */
  public final void start() {
    listening = true;
    loop.handles().externalListeners(loop).add(this);
  }

  /** The loop that it runs on. Any thread. */
  public final Engine loop() {
    return loop;
  }

  protected final boolean isListening() {
    return listening;
  }

  /** Calls the listener. An exception is reported to the loop. */
  protected final void callOrReport(T value) {
    try {
      call(value, null);
    } catch (Throwable thrown) {
      loop.report(thrown);
    }
  }

  @Override
  final void detach() {
    if (listening) {
      listening = false;
      loop.handles().externalListeners(loop).remove(this);
      leaveSource();
    }
  }

  /**
   * The external listeners of one loop. It is an unreferenced handle, so that it is told when the
   * loop ends and can detach them.
   */
  static final class All extends Handle {
    private final Set<ExternalListener<?>> members = Collections.newSetFromMap(new WeakHashMap<>());

    All(Engine engine) {
      super(engine);
      setReferenced(false);
    }

    private void add(ExternalListener<?> member) {
      members.add(member);
      open();
    }

    private void remove(ExternalListener<?> member) {
      members.remove(member);
      if (members.isEmpty()) {
        release();
      }
    }

    @Override
    protected void abandon() {
      List.copyOf(members).forEach(ExternalListener::detach);
    }
  }
}
