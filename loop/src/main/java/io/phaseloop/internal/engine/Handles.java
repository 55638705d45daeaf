package io.phaseloop.internal.engine;

import io.phaseloop.internal.util.MemberList;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A loop's open handles. The loop's thread owns it. */
public final class Handles {
  final MemberList<Handle> open = new MemberList<>();
  int referenced;
  private ExternalListener.@Nullable All externalListeners;

  ExternalListener.All externalListeners(Engine engine) {
    if (externalListeners == null) {
      externalListeners = new ExternalListener.All(engine);
    }
    return externalListeners;
  }

  public boolean anyReferenced() {
    return referenced > 0;
  }

  /** Whether a child or a worker that keeps the loop alive is running. */
  public boolean anyWorksElsewhere() {
    for (Handle handle : open.snapshot()) {
      if (handle.isReferenced()
          && (handle.role() == Handle.Role.CHILD || handle.role() == Handle.Role.WORKER)) {
        return true;
      }
    }
    return false;
  }

  /** Releases every handle, and passes each one's {@link Handle#abandon()} to the caller to run. */
  void abandonAll(Consumer<Runnable> caller) {
    for (Handle handle : open.snapshot()) {
      if (handle.isOpen()) {
        handle.release();
        caller.accept(handle::abandon);
      }
    }
  }
}
