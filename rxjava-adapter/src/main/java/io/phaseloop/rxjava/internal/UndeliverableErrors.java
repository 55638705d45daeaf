package io.phaseloop.rxjava.internal;

import io.phaseloop.internal.stepping.VirtualTime;
import io.phaseloop.internal.support.Installs;
import io.reactivex.rxjava3.exceptions.OnErrorNotImplementedException;
import io.reactivex.rxjava3.exceptions.UndeliverableException;
import io.reactivex.rxjava3.functions.Consumer;
import io.reactivex.rxjava3.plugins.RxJavaPlugins;
import org.jspecify.annotations.Nullable;

/**
 * RxJava's error handler while test loops are open. RxJava would only print what an observer with
 * no error callback throws, a failed assertion included. Meanwhile its blocking calls also throw on
 * a loop, where they could never end.
 */
record UndeliverableErrors(@Nullable Consumer<? super Throwable> replaced)
    implements Consumer<Throwable> {
  private static final Installs<Object> TESTS =
      new Installs<>(test -> activate(), UndeliverableErrors::restore);

  /** Whether RxJava refused to block before the first test. Guarded by {@link #TESTS}. */
  private static @Nullable Boolean before;

  static Runnable divert() {
    return TESTS.push(new Object());
  }

  @Override
  public void accept(Throwable error) throws Throwable {
    VirtualTime time = VirtualTime.current();
    if (time != null) {
      boolean wraps =
          error instanceof OnErrorNotImplementedException
              || error instanceof UndeliverableException;
      Throwable cause = error.getCause();
      time.fail(wraps && cause != null ? cause : error);
    }
    if (replaced != null) {
      replaced.accept(error);
    } else if (time == null) {
      Thread thread = Thread.currentThread();
      thread.getUncaughtExceptionHandler().uncaughtException(thread, error);
    }
  }

  private static void activate() {
    if (RxJavaPlugins.isLockdown()) {
      return;
    }
    Consumer<? super Throwable> present = RxJavaPlugins.getErrorHandler();
    if (!(present instanceof UndeliverableErrors)) {
      RxJavaPlugins.setErrorHandler(new UndeliverableErrors(present));
    }
    before = before == null ? RxJavaPlugins.isFailOnNonBlockingScheduler() : before;
    RxJavaPlugins.setFailOnNonBlockingScheduler(true);
  }

  /** A handler that the user has set since is left in place. */
  private static void restore() {
    if (before != null && !RxJavaPlugins.isLockdown()) {
      if (RxJavaPlugins.getErrorHandler() instanceof UndeliverableErrors ours) {
        RxJavaPlugins.setErrorHandler(ours.replaced);
      }
      RxJavaPlugins.setFailOnNonBlockingScheduler(before);
    }
    before = null;
  }
}
