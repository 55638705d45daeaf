package io.phaseloop.reactor;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Map;
import reactor.core.scheduler.Schedulers;

/** What the user has set on {@link Schedulers}, which has no public way to ask. Thread-safe. */
final class SchedulerSettings {
  private SchedulerSettings() {}

  static Schedulers.Factory factory() {
    return (Schedulers.Factory) read("factory");
  }

  /** The executor decorators, as a live view. */
  static Map<?, ?> decorators() {
    return (Map<?, ?>) read("DECORATORS");
  }

  /** Whether a factory has a way of its own to make one kind of scheduler. */
  static boolean overrides(Schedulers.Factory factory, String method) {
    for (Method each : factory.getClass().getMethods()) {
      if (each.getName().equals(method) && each.getDeclaringClass() != Schedulers.Factory.class) {
        return true;
      }
    }
    return false;
  }

  /** Whether this method of {@link Schedulers} is among the callers. */
  static boolean isAskedBy(String method) {
    return StackWalker.getInstance()
        .walk(
            frames ->
                frames.anyMatch(
                    frame ->
                        frame.getMethodName().equals(method)
                            && frame.getClassName().equals(Schedulers.class.getName())));
  }

  private static Object read(String name) {
    try {
      Field field = Schedulers.class.getDeclaredField(name);
      field.setAccessible(true);
      return field.get(null);
    } catch (ReflectiveOperationException | RuntimeException e) {
      throw new IllegalStateException(
          ("phaseloop cannot read Schedulers.%s in this reactor-core, and so cannot install itself."
                  + " Use a version that phaseloop supports, or LoopSchedulers.from")
              .formatted(name),
          e);
    }
  }
}
