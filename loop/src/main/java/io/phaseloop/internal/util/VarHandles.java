package io.phaseloop.internal.util;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/** Finds handles to fields. */
public final class VarHandles {
  private VarHandles() {}

  /** A handle to a field of the class that made the lookup. */
  public static VarHandle handle(MethodHandles.Lookup owner, String name, Class<?> type) {
    try {
      return owner.findVarHandle(owner.lookupClass(), name, type);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.getMessage(), e);
    }
  }
}
