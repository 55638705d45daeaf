package io.phaseloop.internal.util;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.LambdaMetafactory;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The JDK's continuations: stacks that can be suspended, and resumed later. They are no public API,
 * so this class alone knows of them, through method handles, which also lets it load on JDK 17.
 */
public final class Continuations {
  private static final String PACKAGE = "jdk.internal.vm";
  private static final int FIRST_JDK = 21;

  /** Why there are no continuations, and the cure. Null if there are. */
  private static final @Nullable String LACK = findLack();

  private Continuations() {}

  public static boolean areAvailable() {
    return LACK == null;
  }

  /** A continuation that has not started. */
  public static Object create(Runnable body) {
    if (LACK != null) {
      throw new UnsupportedOperationException(LACK);
    }
    try {
      return (Object) Jdk.CREATE.invokeExact(body);
    } catch (Throwable error) {
      throw Throwables.unchecked(error);
    }
  }

  /** Starts or resumes a continuation on this thread, until it suspends itself or ends. */
  public static void run(Object continuation) {
    try {
      Jdk.RUN.invokeExact(continuation);
    } catch (Throwable error) {
      throw Throwables.unchecked(error);
    }
  }

  /**
   * Suspends the innermost continuation, and returns when that is resumed.
   *
   * @throws IllegalStateException if the JVM cannot, with the JDK's word for the reason
   */
  public static void suspend() {
    Jdk.YIELD.accept(Jdk.SCOPE);
  }

  /** The frames of a suspended continuation, innermost first. */
  public static StackTraceElement[] stackOf(Object continuation) {
    try {
      return (StackTraceElement[]) Jdk.STACK.invokeExact(continuation);
    } catch (Throwable error) {
      throw Throwables.unchecked(error);
    }
  }

  private static @Nullable String findLack() {
    Module ours = Continuations.class.getModule();
    String flag =
        "--add-exports java.base/%s=%s"
            .formatted(PACKAGE, ours.isNamed() ? ours.getName() : "ALL-UNNAMED");
    int jdk = Runtime.version().feature();
    if (jdk < FIRST_JDK) {
      return ("Promise.async needs JDK %d or later, started with %s, but this is JDK %d. Upgrade,"
              + " or chain with thenCompose")
          .formatted(FIRST_JDK, flag, jdk);
    }
    return Object.class.getModule().isExported(PACKAGE, ours)
        ? null
        : "Promise.async needs the JDK's continuations. Start the JVM with " + flag;
  }

  /** Loaded on first use. The handles are constants, so the JIT makes plain calls of them. */
  private static final class Jdk {
    static final MethodHandle CREATE;
    static final MethodHandle RUN;
    static final MethodHandle STACK;
    static final Object SCOPE;

    /** A lambda, since a handle's frames would be kept in each suspended stack until compiled. */
    static final Consumer<Object> YIELD;

    static {
      try {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        Class<?> type = Class.forName(PACKAGE + ".Continuation");
        Class<?> scopeType = Class.forName(PACKAGE + ".ContinuationScope");
        SCOPE = scopeType.getConstructor(String.class).newInstance("phaseloop");
        MethodType stack = methodType(StackTraceElement[].class);
        CREATE =
            lookup
                .findConstructor(type, methodType(void.class, scopeType, Runnable.class))
                .bindTo(SCOPE)
                .asType(methodType(Object.class, Runnable.class));
        RUN =
            lookup
                .findVirtual(type, "run", methodType(void.class))
                .asType(methodType(void.class, Object.class));
        YIELD =
            asConsumer(
                lookup, lookup.findStatic(type, "yield", methodType(boolean.class, scopeType)));
        STACK =
            lookup
                .findVirtual(type, "getStackTrace", stack)
                .asType(stack.appendParameterTypes(Object.class));
      } catch (Throwable e) {
        throw new LinkageError(
            "Promise.async does not know the continuations of JDK " + Runtime.version(), e);
      }
    }

    @SuppressWarnings("unchecked") // The lambda casts its argument.
    private static Consumer<Object> asConsumer(MethodHandles.Lookup lookup, MethodHandle method)
        throws Throwable {
      return (Consumer<Object>)
          LambdaMetafactory.metafactory(
                  lookup,
                  "accept",
                  methodType(Consumer.class),
                  methodType(void.class, Object.class),
                  method,
                  method.type().changeReturnType(void.class))
              .getTarget()
              .invokeExact();
    }
  }
}
