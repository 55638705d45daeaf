package io.phaseloop;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Recognises a promise, a future or a single-value publisher. A callback that returns one where a
 * plain value is expected has forgotten to wait. Every test is against a constant class, since a
 * test against an interface would slow each {@code then}.
 */
final class Deferred {
  private static final Class<?> MONO = optional("reactor.core.publisher.Mono");
  private static final Class<?> SINGLE = optional("io.reactivex.rxjava3.core.Single");
  private static final Class<?> MAYBE = optional("io.reactivex.rxjava3.core.Maybe");
  private static final Class<?> COMPLETABLE = optional("io.reactivex.rxjava3.core.Completable");

  private Deferred() {}

  static boolean is(@Nullable Object value) {
    return value instanceof Promise<?>
        || value instanceof CompletableFuture<?>
        || MONO.isInstance(value)
        || SINGLE.isInstance(value)
        || MAYBE.isInstance(value)
        || COMPLETABLE.isInstance(value);
  }

  /** Says what a callback returned, and what to use in place of the method that it was given to. */
  static String explain(@Nullable Object value, String method, String waiting) {
    String format = "A " + method + " callback returned a %s, which nothing would wait for. Use %s";
    if (value instanceof Promise<?>) {
      return format.formatted("promise", waiting);
    }
    if (value instanceof CompletableFuture<?>) {
      return format.formatted("future", waiting + " with Promise.from");
    }
    return MONO.isInstance(value)
        ? format.formatted("Mono", waiting + " with Publishers.toPromise")
        : format.formatted("source of RxJava", waiting + " with LoopFlowable.toPromise");
  }

  private static Class<?> optional(String name) {
    try {
      return Class.forName(name, false, Deferred.class.getClassLoader());
    } catch (ClassNotFoundException | LinkageError absent) {
      return Promise.class;
    }
  }
}
