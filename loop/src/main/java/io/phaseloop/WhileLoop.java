package io.phaseloop;

import io.phaseloop.internal.engine.Engine;
import org.jspecify.annotations.Nullable;

/** An asynchronous while-loop: one reaction that subscribes anew to each round's promise. */
final class WhileLoop extends Reaction<@Nullable Object, Void> {
  private final ThrowingSupplier<? extends Boolean> condition;
  private final ThrowingSupplier<? extends Promise<?>> body;

  private WhileLoop(
      Engine engine,
      ThrowingSupplier<? extends Boolean> condition,
      ThrowingSupplier<? extends Promise<?>> body) {
    super(engine);
    this.condition = condition;
    this.body = body;
  }

  static Promise<Void> start(
      Engine engine,
      ThrowingSupplier<? extends Boolean> condition,
      ThrowingSupplier<? extends Promise<?>> body) {
    WhileLoop loop = new WhileLoop(engine, condition, body);
    loop.link = Promise.resolve();
    loop.run();
    return loop;
  }

  @Override
  @Nullable Object react(Promise<?> round) throws Exception {
    if (!round.isFulfilled()) {
      return passOn(round);
    }
    if (!condition.get()) {
      return null;
    }
    checkReturned(engine, body.get()).subscribe(this);
    return HANDLED;
  }
}
