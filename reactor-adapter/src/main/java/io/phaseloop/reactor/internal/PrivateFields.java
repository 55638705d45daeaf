package io.phaseloop.reactor.internal;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Field;
import java.lang.reflect.InaccessibleObjectException;
import org.jspecify.annotations.Nullable;

/** Reaches the fields of other libraries, where they have no public way to ask. */
public final class PrivateFields {
  /** The library's version is not one that we know, or its module is closed to us. */
  public static final class UnreachableException extends IllegalStateException {
    private static final long serialVersionUID = 1;

    UnreachableException(Class<?> owner, String member, @Nullable Throwable cause) {
      super("phaseloop cannot reach " + owner.getName() + "." + member, cause);
    }
  }

  private PrivateFields() {}

  public static @Nullable Object read(Object holder, String name) {
    try {
      return find(holder.getClass(), name).get(holder);
    } catch (IllegalAccessException e) {
      throw new UnreachableException(holder.getClass(), name, e);
    }
  }

  static void write(Object holder, String name, Object value) {
    try {
      find(holder.getClass(), name).set(holder, value);
    } catch (IllegalAccessException e) {
      throw new UnreachableException(holder.getClass(), name, e);
    }
  }

  private static Field find(Class<?> type, String name) {
    for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
      for (Field field : owner.getDeclaredFields()) {
        if (field.getName().equals(name)) {
          return open(field, type, name);
        }
      }
    }
    throw new UnreachableException(type, name, null);
  }

  static <T extends AccessibleObject> T open(T member, Class<?> owner, String name) {
    try {
      member.setAccessible(true);
      return member;
    } catch (InaccessibleObjectException e) {
      throw new UnreachableException(owner, name, e);
    }
  }
}
