package io.phaseloop.process;

import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Handle;

/** Keeps a loop alive while it is open, and runs an action if the loop ends first. */
final class KeepAliveHandle extends Handle {
  private final Role role;
  private final Object subject;
  private final Runnable onAbandon;

  /** The subject's {@code toString} says what the loop is waiting for. */
  KeepAliveHandle(Engine engine, Role role, Object subject, Runnable onAbandon) {
    super(engine);
    this.role = role;
    this.subject = subject;
    this.onAbandon = onAbandon;
  }

  @Override
  public Role role() {
    return role;
  }

  @Override
  public String describe() {
    return subject.toString();
  }

  @Override
  protected void abandon() {
    onAbandon.run();
  }
}
