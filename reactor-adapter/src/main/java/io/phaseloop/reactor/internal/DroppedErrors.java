package io.phaseloop.reactor.internal;

import io.phaseloop.internal.stepping.VirtualTime;
import io.phaseloop.internal.support.Installs;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.Exceptions;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Operators;
import reactor.util.Loggers;

/**
 * Reactor's {@code onErrorDropped} hook while test loops are open. Reactor would only log what a
 * subscriber with no error callback throws, a failed assertion included.
 */
record DroppedErrors(@Nullable Consumer<? super Throwable> replaced)
    implements Consumer<Throwable> {
  private static final Installs<Object> TESTS =
      new Installs<>(test -> activate(), DroppedErrors::restore);

  static Runnable divert() {
    PrivateMember.Feature.TEST_LOOP.check();
    return TESTS.push(new Object());
  }

  @Override
  public void accept(Throwable error) {
    VirtualTime time = VirtualTime.current();
    if (time != null) {
      Throwable cause = error.getCause();
      time.fail(Exceptions.isErrorCallbackNotImplemented(error) && cause != null ? cause : error);
    }
    if (replaced != null) {
      replaced.accept(error);
    } else if (time == null) {
      Loggers.getLogger(Operators.class).error("Operator called default onErrorDropped", error);
    }
  }

  private static void activate() {
    Consumer<? super Throwable> present = present();
    if (!(present instanceof DroppedErrors)) {
      set(new DroppedErrors(present));
    }
  }

  /** A hook that the user has added since is left in place, and ours with it. */
  private static void restore() {
    if (present() instanceof DroppedErrors ours) {
      set(ours.replaced);
    }
  }

  private static void set(@Nullable Consumer<? super Throwable> hook) {
    Hooks.resetOnErrorDropped();
    if (hook != null) {
      Hooks.onErrorDropped(hook);
    }
  }

  @SuppressWarnings("unchecked") // The field's declared type.
  private static @Nullable Consumer<? super Throwable> present() {
    return (Consumer<? super Throwable>) PrivateMember.ERROR_DROPPED_HOOK.getOrNull(null);
  }
}
