package io.phaseloop;

import io.phaseloop.internal.util.EngineFrames;
import io.phaseloop.internal.util.HeldMonitors;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Refuses an await that the JVM would allow, but that is a mistake. That takes a walk of the stack,
 * so only the first awaits of each function are checked. Thread-safe.
 */
final class AwaitCheck {
  private static final int CHECKED_AWAITS = 64;

  /** Like the engine, these call callbacks amid their own work, which must not be suspended. */
  private static final List<String> CALLERS_OF_CALLBACKS =
      List.of(
          "io.phaseloop.stream.ReadSide",
          "io.phaseloop.stream.WriteSide",
          "reactor.core.publisher.",
          "io.reactivex.");

  /**
   * The value is of a JDK class, since it is stored in the user's class, and must not keep our
   * class loader alive.
   */
  private static final ClassValue<AtomicInteger> CHECKS_LEFT =
      new ClassValue<>() {
        @Override
        protected AtomicInteger computeValue(Class<?> body) {
          return new AtomicInteger(CHECKED_AWAITS);
        }
      };

  private AwaitCheck() {}

  /** The count of checks that all calls of this function share, or null if it is used up. */
  static @Nullable AtomicInteger checksLeftFor(Object body) {
    AtomicInteger left = CHECKS_LEFT.get(body.getClass());
    return left.get() > 0 ? left : null;
  }

  /** Throws if the running function must not await here. */
  static void run() {
    for (StackTraceElement frame : AwaitFrames.ofBody()) {
      if (EngineFrames.includes(frame)
          || CALLERS_OF_CALLBACKS.stream().anyMatch(frame.getClassName()::startsWith)) {
        throw new IllegalStateException(
            ("await was called in a callback, and would suspend the %s that is calling it. Give the"
                    + " callback an async function of its own, with Promise.async(() -> ...)")
                .formatted(frame.getClassName()));
      }
    }
    if (HeldMonitors.MOVE_WITH_CONTINUATION
        && HeldMonitors.anyAbove(AsyncFunction.class.getName(), "runBody")) {
      throw cannotSuspend(null);
    }
  }

  static IllegalStateException cannotSuspend(@Nullable Throwable fromJdk) {
    return new IllegalStateException(
        "await cannot suspend the function here, because it is inside synchronized, a static"
            + " initializer or a call from native code. Await before or after that",
        fromJdk);
  }
}
