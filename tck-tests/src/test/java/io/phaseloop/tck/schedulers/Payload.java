package io.phaseloop.tck.schedulers;

import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.List;

/** A task that holds 1 KiB and must never run. */
final class Payload implements Runnable {
  private final byte[] bytes = new byte[1024];

  private Payload() {}

  /** A new one, with a weak reference to it added to the list. */
  static Runnable watchedBy(List<Reference<?>> references) {
    Payload payload = new Payload();
    references.add(new WeakReference<>(payload));
    return payload;
  }

  @Override
  public void run() {
    throw new AssertionError("A cancelled task of " + bytes.length + " bytes ran");
  }
}
