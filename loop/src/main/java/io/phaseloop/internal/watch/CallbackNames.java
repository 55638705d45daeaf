package io.phaseloop.internal.watch;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.phaseloop.internal.pool.Job;
import io.phaseloop.internal.util.EngineFrames;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/**
 * Names the user's callback behind an object that a loop runs, or in a loop's stack. Thread-safe.
 *
 * <p>Wrappers and operators, ours and the libraries', are many and change between versions. So none
 * is known by name: the search follows their fields, to functions first, then up to the source that
 * a task subscribes to, then down to the next subscriber. It calls no method of a user's object.
 */
public final class CallbackNames {
  /** Bounds a search, since subscribers refer to each other in circles. */
  private static final int MOST_STEPS = 24;

  private static final Set<String> ERASED_FUNCTIONS = Set.of("callback", "task");
  private static final Set<String> UPSTREAM = Set.of("source", "parent", "server");
  private static final Set<String> DOWNSTREAM = Set.of("actual", "downstream");

  private static final List<String> FUNCTION_TYPES =
      List.of(
          "java.util.function.",
          "io.phaseloop.Throwing",
          "io.phaseloop.http.Http$",
          "io.reactivex.rxjava3.functions.",
          "io.netty.util.concurrent.GenericFutureListener");

  private static final ClassCache<Shape> SHAPES = new ClassCache<>(Shape::new);

  private CallbackNames() {}

  /**
   * Such as {@code com.shop.Refresh} or {@code lambda in com.shop.Orders}: an object does not know
   * its method. With no user's code in reach, it is what a job of ours does, or the name of the
   * library's class. Allocates nothing after the first time for a class.
   */
  public static String of(Object callback) {
    String users = ofUser(callback);
    if (users != null) {
      return users;
    }
    Object inner = callback instanceof Channel.Unsafe socket ? channelOf(socket) : callback;
    for (int step = 0; step < MOST_STEPS && unwrap(inner) != inner; step++) {
      inner = unwrap(inner);
      String work = callback instanceof Job ? JobNames.of(inner) : null;
      if (work != null) {
        return work;
      }
    }
    return SHAPES.get(inner.getClass()).name;
  }

  /**
   * Such as {@code com.shop.Orders.load(Orders.java:31)}: where a dispatcher last called a user's
   * code. Null if the stack has none above the loop.
   */
  public static @Nullable String of(StackTraceElement[] stack) {
    int index = callbackFrame(stack);
    return index < 0 ? null : of(stack[index]);
  }

  /**
   * Like {@link #of(StackTraceElement[])}. With no user's code, it is the call into a library such
   * as Jackson, or else the topmost frame that is not the JDK's.
   */
  static String ofAnyone(StackTraceElement[] stack) {
    int index = callbackFrame(stack);
    if (index >= 0) {
      return of(stack[index]);
    }
    StackTraceElement found = null;
    for (StackTraceElement frame : stack) {
      CodeOwner origin = CodeOwner.of(frame.getClassName());
      if (isEngine(frame)) {
        break;
      } else if (origin == CodeOwner.LIBRARY || (found == null && !isJdks(frame))) {
        found = frame;
      }
      if (origin == CodeOwner.DISPATCHER) {
        break;
      }
    }
    return found == null
        ? "library code"
        : "library code in " + of(found).replace("lambda in ", "");
  }

  private static boolean isJdks(StackTraceElement frame) {
    String module = frame.getModuleName();
    return module != null && (module.startsWith("java.") || module.startsWith("jdk."));
  }

  private static String of(StackTraceElement frame) {
    String method = frame.getMethodName();
    int end = method.lastIndexOf('$');
    boolean lambda = method.startsWith("lambda$") && end > "lambda$".length();
    return "%s%s.%s%s"
        .formatted(
            lambda ? "lambda in " : "",
            frame.getClassName(),
            lambda ? method.substring("lambda$".length(), end) : method,
            frame.getFileName() == null || frame.getLineNumber() < 0
                ? ""
                : "(" + frame.getFileName() + ":" + frame.getLineNumber() + ")");
  }

  /** Whether a class is neither ours, nor the JDK's, nor a known library's. */
  public static boolean isUsers(String className) {
    return CodeOwner.of(className) == CodeOwner.USER;
  }

  /** Like {@link #of(Object)}, but null with no user's code in reach. */
  public static @Nullable String ofUser(Object callback) {
    Shape own = SHAPES.get(callback.getClass());
    if (own.isSocket) {
      ChannelHandler last = channelOf((Channel.Unsafe) callback).pipeline().last();
      Shape shape = last == null ? null : SHAPES.get(last.getClass());
      return shape != null && shape.isUsers ? shape.name : null;
    }
    Shape found = own.isUsers ? own : own.leads.length == 0 ? null : search(callback, MOST_STEPS);
    return found == null ? null : found.name;
  }

  /**
   * A key for the user's function behind a task, or null with none in reach. Unlike a name, it
   * tells two lambdas of one class apart. It keeps no class alive.
   */
  public static @Nullable Object functionOf(Object task) {
    return search(task, MOST_STEPS);
  }

  /** What a wrapper of ours holds now and may drop as it runs, or else the callback itself. */
  static Object unwrap(Object callback) {
    Field wrapped = SHAPES.get(callback.getClass()).wrapped;
    Object inner = wrapped == null ? null : read(wrapped, callback);
    return inner == null ? callback : inner;
  }

  /** The index of the frame that {@link #of(StackTraceElement[])} names, or -1. */
  static int callbackFrame(StackTraceElement[] stack) {
    // Below the engine lies whoever called Loop.run.
    int bottom = stack.length - 1;
    while (bottom >= 0 && !isEngine(stack[bottom])) {
      bottom--;
    }
    int found = -1;
    for (int i = 0; i < bottom; i++) {
      String type = stack[i].getClassName();
      CodeOwner origin = CodeOwner.of(type);
      if (origin == CodeOwner.DISPATCHER && found >= 0) {
        break;
      }
      // Generated classes, such as proxies and those behind lambdas, have no source to show.
      if (origin == CodeOwner.USER && !type.contains("$$")) {
        found = i;
      }
    }
    return found;
  }

  static boolean isEngine(StackTraceElement frame) {
    return EngineFrames.includes(frame);
  }

  private static Channel channelOf(Channel.Unsafe socket) {
    return socket.voidPromise().channel();
  }

  /** Only the last lead inherits all the steps, so a long chain is followed but a fan is not. */
  private static @Nullable Shape search(Object object, int steps) {
    Shape shape = SHAPES.get(object.getClass());
    if (shape.isUsers) {
      return shape;
    }
    for (int i = 0; steps > 0 && i < shape.leads.length; i++) {
      Object lead = read(shape.leads[i], object);
      int share = i == shape.leads.length - 1 ? steps - 1 : steps / 2;
      Shape found = lead == null ? null : search(lead, share);
      if (found != null) {
        return found;
      }
    }
    return null;
  }

  static @Nullable Object read(Field field, Object owner) {
    try {
      return field.get(owner);
    } catch (IllegalAccessException e) {
      throw new LinkageError("The field was made accessible", e);
    }
  }

  /** What is known of a class. */
  private static final class Shape {
    final String name;
    final boolean isUsers;

    /** A test for an interface that fails costs more than the rest of a look-up. */
    final boolean isSocket;

    /** The fields that may lead to a user's code, the likeliest first. */
    final Field[] leads;

    final @Nullable Field wrapped;

    Shape(Class<?> type) {
      String host = CodeOwner.hostOf(type.getName());
      name = host.equals(type.getName()) ? host : "lambda in " + host;
      isUsers = CodeOwner.of(host) == CodeOwner.USER;
      isSocket = Channel.Unsafe.class.isAssignableFrom(type);
      List<Field> functions = new ArrayList<>();
      List<Field> upstream = new ArrayList<>();
      List<Field> downstream = new ArrayList<>();
      for (Field field : isUsers ? List.<Field>of() : fieldsOf(type)) {
        List<Field> kind =
            holdsFunction(field)
                ? functions
                : leadsUpstream(field)
                    ? upstream
                    : DOWNSTREAM.contains(field.getName()) ? downstream : null;
        // A named module that is not open to us keeps its secrets.
        if (kind != null && field.trySetAccessible()) {
          kind.add(field);
        }
      }
      wrapped = host.startsWith("io.phaseloop.") && !functions.isEmpty() ? functions.get(0) : null;
      functions.addAll(upstream);
      functions.addAll(downstream);
      leads = functions.toArray(new Field[0]);
    }

    /** Those that hold objects, a superclass's first. */
    private static List<Field> fieldsOf(@Nullable Class<?> type) {
      if (type == null) {
        return new ArrayList<>();
      }
      List<Field> fields = fieldsOf(type.getSuperclass());
      try {
        for (Field field : type.getDeclaredFields()) {
          if (!Modifier.isStatic(field.getModifiers()) && !field.getType().isPrimitive()) {
            fields.add(field);
          }
        }
      } catch (LinkageError absent) {
        // A field's type belongs to an optional dependency. The class then leads nowhere.
      }
      return fields;
    }

    private static boolean holdsFunction(Field field) {
      Class<?> type = field.getType();
      return type == Runnable.class
          || type == Callable.class
          || FUNCTION_TYPES.stream().anyMatch(type.getName()::startsWith)
          || (type == Object.class && ERASED_FUNCTIONS.contains(field.getName()));
    }

    /** RxJava's tasks that subscribe are inner classes of their operators. */
    private static boolean leadsUpstream(Field field) {
      return UPSTREAM.contains(field.getName())
          || (field.isSynthetic() && field.getType().getName().endsWith("SubscribeOn"));
    }
  }
}
