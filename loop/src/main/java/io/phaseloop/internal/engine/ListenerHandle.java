package io.phaseloop.internal.engine;

/**
 * A loop's listener on something that outlives the loop. {@link #abandon()} takes it off that
 * source, whether the user removes it or the loop ends first.
 */
public abstract class ListenerHandle extends Handle {
  public final Engine engine;

  protected ListenerHandle(Engine engine) {
    super(engine);
    this.engine = engine;
  }

  /** Does nothing the second time, or once the loop has ended. */
  public final void remove() {
    if (isOpen()) {
      engine.checkThread("Registration.remove");
      release();
      abandon();
    }
  }

  @Override
  protected abstract void abandon();
}
