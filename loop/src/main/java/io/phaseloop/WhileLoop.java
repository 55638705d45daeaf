package io.phaseloop;

import static java.util.Objects.requireNonNull;

import io.phaseloop.internal.engine.Engine;
import org.jspecify.annotations.Nullable;

/** An asynchronous while-loop: one reaction that subscribes anew to each round's promise. */
final class WhileLoop extends Reaction<@Nullable Object, Void> {
  private @Nullable ThrowingSupplier<? extends Boolean> condition;
  private @Nullable ThrowingSupplier<? extends Promise<?>> body;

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
    ThrowingSupplier<? extends Boolean> goesOn = requireNonNull(condition);
    ThrowingSupplier<? extends Promise<?>> step = requireNonNull(body);
    // Put back only for another round, so that the promise of an ended loop holds neither.
    condition = null;
    body = null;
    if (!round.isFulfilled()) {
      return passOn(round);
    }
    if (!goesOn.get()) {
      return null;
    }
    returned(step.get(), step).subscribe(this);
    condition = goesOn;
    body = step;
    return HANDLED;
  }
}
