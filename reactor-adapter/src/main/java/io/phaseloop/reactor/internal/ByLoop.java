package io.phaseloop.reactor.internal;

import io.phaseloop.Loop;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.support.Engines;
import java.util.IdentityHashMap;
import java.util.List;

/** A value for each of some loops. Any other thread gets the first. Immutable. */
public final class ByLoop<T> {
  private final IdentityHashMap<Object, T> byLoop = new IdentityHashMap<>();
  private final List<T> values;

  /** The values are in the order of their loops. */
  public ByLoop(List<Loop> loops, List<T> values) {
    this.values = List.copyOf(values);
    for (int i = 0; i < loops.size(); i++) {
      byLoop.put(loops.get(i), values.get(i));
    }
  }

  public T get() {
    Engine engine = Engine.current();
    T own = engine == null ? null : byLoop.get(Engines.loopOf(engine));
    return own == null ? values.get(0) : own;
  }

  public List<T> all() {
    return values;
  }
}
