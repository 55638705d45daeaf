package io.phaseloop.internal.watch;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A value for each class, which keeps no class loader alive. A {@link ClassValue} is stored in its
 * class, so in a class of the JDK or of a parent loader it would hold our loader for good. Those
 * classes outlive ours, and go into a map. Thread-safe.
 */
final class ClassCache<T> {
  private static final @Nullable ClassLoader OURS = ClassCache.class.getClassLoader();

  private final Map<Class<?>, T> ofParents = new ConcurrentHashMap<>();
  private final Function<Class<?>, T> compute;
  private final ClassValue<T> ofOthers;

  ClassCache(Function<Class<?>, T> compute) {
    this.compute = compute;
    this.ofOthers =
        new ClassValue<>() {
          @Override
          protected T computeValue(Class<?> type) {
            return compute.apply(type);
          }
        };
  }

  T get(Class<?> type) {
    ClassLoader loader = type.getClassLoader();
    return loader != OURS && isParent(loader)
        ? ofParents.computeIfAbsent(type, compute)
        : ofOthers.get(type);
  }

  private static boolean isParent(@Nullable ClassLoader loader) {
    for (ClassLoader each = OURS; each != null; each = each.getParent()) {
      if (each.getParent() == loader) {
        return true;
      }
    }
    return false;
  }
}
