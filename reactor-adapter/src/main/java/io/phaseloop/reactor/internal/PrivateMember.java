package io.phaseloop.reactor.internal;

import static java.util.Objects.requireNonNull;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Field;
import java.lang.reflect.InaccessibleObjectException;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * Every private field and method of another library that this adapter uses, and the only code that
 * reaches them. Thread-safe.
 *
 * <p>A {@link Feature} checks all of its members before it changes anything, so a library version
 * that we do not know is reported at start-up and not in the middle of a request. Classes are named
 * by strings, because most of the libraries are optional.
 */
@SuppressWarnings("ImmutableEnumChecker") // The lists cannot be modified.
public enum PrivateMember {
  // Schedulers can be given a factory and decorators, but does not tell which it has.
  SCHEDULER_FACTORY(Feature.SCHEDULERS, Owner.SCHEDULERS, "factory", Schedulers.Factory.class),
  EXECUTOR_DECORATORS(Feature.SCHEDULERS, Owner.SCHEDULERS, "DECORATORS", Map.class),

  // Hooks can add a hook or drop them all, but does not tell what to put back.
  ERROR_DROPPED_HOOK(Feature.TEST_LOOP, Owner.HOOKS, "onErrorDroppedHook", Consumer.class),

  // The public setters shut the former loops down, with every server and connection on them.
  TCP_GLOBAL(Feature.GLOBAL_LOOPS, Owner.TCP, "tcpResources", AtomicReference.class),
  TCP_LOOPS(Feature.GLOBAL_LOOPS, Owner.TCP, "defaultLoops", Object.class),
  UDP_GLOBAL(Feature.GLOBAL_LOOPS, Owner.UDP, "udpResources", AtomicReference.class),
  UDP_LOOPS(Feature.GLOBAL_LOOPS, Owner.UDP, "defaultLoops", Object.class),
  HTTP_GLOBAL(Feature.GLOBAL_HTTP_LOOPS, Owner.HTTP, "httpResources", AtomicReference.class),
  NEW_HTTP_GLOBAL(Feature.GLOBAL_HTTP_LOOPS, Owner.HTTP, "ON_HTTP_NEW", BiFunction.class),

  // A request does not tell which pattern matched, but keeps the predicate for its parameters.
  MATCHED_PREDICATE(Feature.ROUTE_NAMES, Owner.REQUEST, "paramsResolver", Object.class),
  PREDICATE_PATTERN(Feature.ROUTE_NAMES, Owner.PREDICATE, "uri", String.class),

  // reactor-pool has no hook for which idle connection goes to which borrower. Reactor Netty has
  // its own copy of that library.
  CONNECTION_POOL(Feature.NETTY_POOLS, Owner.POOLED_CONNECTION, "pool", Object.class),
  NETTY_POOL_IDLE(Feature.NETTY_POOLS, Owner.NETTY_POOL, "idleResources", Deque.class),
  NETTY_POOL_WAITING(Feature.NETTY_POOLS, Owner.NETTY_POOL, "pending", ConcurrentLinkedDeque.class),
  NETTY_POOL_DRAIN(Feature.NETTY_POOLS, Owner.NETTY_POOL, "drain", void.class, List.of()),
  NETTY_POOL_WARM_UP(
      Feature.NETTY_POOLS,
      Owner.NETTY_POOL,
      "warmupMono",
      Mono.class,
      List.of(int.class, int.class, long.class, Mono.class)),
  R2DBC_POOL(Feature.R2DBC_POOLS, Owner.R2DBC_POOL, "connectionPool", Object.class),
  POOL_IDLE(Feature.R2DBC_POOLS, Owner.POOL, "idleResources", Deque.class),
  POOL_WAITING(Feature.R2DBC_POOLS, Owner.POOL, "pending", ConcurrentLinkedDeque.class),

  // Lettuce's builder has no getters, and no way to hand over a group for Lettuce to shut down.
  LETTUCE_THREAD_FACTORY(Feature.LETTUCE, Owner.BUILDER, "threadFactoryProvider", Object.class),
  LETTUCE_IO_GROUP(Feature.LETTUCE, Owner.BUILDER, "eventLoopGroupProvider", Object.class),
  LETTUCE_IO_SIZE(Feature.LETTUCE, Owner.BUILDER, "ioThreadPoolSize", int.class),
  LETTUCE_IO_SHARED(Feature.LETTUCE, Owner.BUILDER, "sharedEventLoopGroupProvider", boolean.class),
  LETTUCE_EVENT_GROUP(Feature.LETTUCE, Owner.BUILDER, "eventExecutorGroup", Object.class),
  LETTUCE_EVENT_SIZE(Feature.LETTUCE, Owner.BUILDER, "computationThreadPoolSize", int.class),
  LETTUCE_EVENT_SHARED(Feature.LETTUCE, Owner.BUILDER, "sharedEventExecutor", boolean.class),
  LETTUCE_TIMER(Feature.LETTUCE, Owner.BUILDER, "timer", Object.class),
  LETTUCE_TIMER_SHARED(Feature.LETTUCE, Owner.BUILDER, "sharedTimer", boolean.class),

  // Neither Spring's factory nor Lettuce's client can be copied. The factory's getters leave out
  // the servers of a static master and its replicas.
  REDIS_SERVERS(Feature.SHARED_REDIS, Owner.REDIS_FACTORY, "configuration", Object.class),
  REDIS_URI(Feature.SHARED_REDIS, Owner.REDIS_CLIENT, "redisURI", Object.class),
  COMMAND_LISTENERS(Feature.SHARED_REDIS, Owner.ANY_CLIENT, "commandListeners", Collection.class),
  CONNECTION_EVENTS(Feature.SHARED_REDIS, Owner.ANY_CLIENT, "connectionEvents", Object.class),
  CONNECTION_LISTENERS(Feature.SHARED_REDIS, Owner.EVENTS, "listeners", Collection.class);

  /** What needs private members, with what the user can do if they are out of reach. */
  public enum Feature {
    SCHEDULERS("LoopSchedulers.from works without it"),
    TEST_LOOP("TestLoop needs it to see the errors that Reactor drops"),
    GLOBAL_LOOPS("Passing LoopNetty.resources(loops) to runOn works without it"),
    GLOBAL_HTTP_LOOPS(
        "Passing LoopNetty.resources(loops) to runOn, or under Spring Boot to a"
            + " ReactorResourceFactory bean, works without it"),
    ROUTE_NAMES("Without it, a stall is named after its path and not its route"),
    NETTY_POOLS("Without it, Reactor Netty's pools hand out connections as on stock"),
    R2DBC_POOLS("Without it, R2DBC's pools hand out connections as on stock"),
    LETTUCE("Without it, Lettuce stays on its own threads"),
    SHARED_REDIS("Without it, Redis stays on Lettuce's loops");

    private final String advice;

    Feature(String advice) {
      this.advice = advice;
    }

    /** Throws an {@link UnreachableException} that names the first member that is out of reach. */
    public void check() {
      for (PrivateMember member : PrivateMember.values()) {
        if (member.feature == this) {
          member.opened();
        }
      }
    }
  }

  /** The library's version is not one that we know, or its module is closed to us. */
  public static final class UnreachableException extends IllegalStateException {
    private static final long serialVersionUID = 1;

    private UnreachableException(PrivateMember member, String why, @Nullable Throwable cause) {
      super(
          "phaseloop cannot reach %s.%s: %s. %s"
              .formatted(member.owner, member.name, why, member.feature.advice),
          cause);
    }
  }

  private static final class Owner {
    static final String SCHEDULERS = "reactor.core.scheduler.Schedulers";
    static final String HOOKS = "reactor.core.publisher.Hooks";
    static final String TCP = "reactor.netty.tcp.TcpResources";
    static final String UDP = "reactor.netty.udp.UdpResources";
    static final String HTTP = "reactor.netty.http.HttpResources";
    static final String REQUEST = "reactor.netty.http.server.HttpServerOperations";
    static final String PREDICATE = "reactor.netty.http.server.HttpPredicate";
    static final String POOLED_CONNECTION =
        "reactor.netty.resources.DefaultPooledConnectionProvider$PooledConnection";
    static final String NETTY_POOL = "reactor.netty.internal.shaded.reactor.pool.SimpleDequePool";
    static final String POOL = "reactor.pool.SimpleDequePool";
    static final String R2DBC_POOL = "io.r2dbc.pool.ConnectionPool";
    static final String BUILDER = "io.lettuce.core.resource.DefaultClientResources$Builder";
    static final String ANY_CLIENT = "io.lettuce.core.AbstractRedisClient";
    static final String REDIS_CLIENT = "io.lettuce.core.RedisClient";
    static final String EVENTS = "io.lettuce.core.ConnectionEvents";
    static final String REDIS_FACTORY =
        "org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory";
  }

  private static final Map<PrivateMember, Member> OPENED = new ConcurrentHashMap<>();

  private final Feature feature;
  private final String owner;
  private final String name;

  /** A supertype of the field's type, or of what the method returns. */
  private final Class<?> type;

  /** Null for a field. */
  private final @Nullable List<Class<?>> parameters;

  PrivateMember(Feature feature, String owner, String name, Class<?> type) {
    this(feature, owner, name, type, null);
  }

  PrivateMember(
      Feature feature,
      String owner,
      String name,
      Class<?> type,
      @Nullable List<Class<?>> parameters) {
    this.feature = feature;
    this.owner = owner;
    this.name = name;
    this.type = type;
    this.parameters = parameters;
  }

  /**
   * Whether one of these public methods of {@link Schedulers} is on this thread's stack. Reactor
   * calls its factory in the same way for a shared scheduler and for a private one, and disposes a
   * scheduler in the same way for several reasons, so only the caller tells them apart.
   */
  public static boolean isCalledBySchedulers(String... methods) {
    List<String> names = List.of(methods);
    return StackWalker.getInstance()
        .walk(
            frames ->
                frames.anyMatch(
                    frame ->
                        names.contains(frame.getMethodName())
                            && frame.getClassName().equals(Schedulers.class.getName())));
  }

  /** Whether the object is of the class that has this member. It needs no such class to exist. */
  boolean isIn(@Nullable Object holder) {
    Class<?> each = holder == null ? null : holder.getClass();
    while (each != null && !each.getName().equals(owner)) {
      each = each.getSuperclass();
    }
    return each != null;
  }

  /** The value of a field that is never null. The holder of a static field is null. */
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // The caller knows the type.
  public <T> T get(@Nullable Object holder) {
    return (T) requireNonNull(getOrNull(holder), name);
  }

  @Nullable Object getOrNull(@Nullable Object holder) {
    try {
      return ((Field) openedIn(holder)).get(holder);
    } catch (IllegalAccessException e) {
      throw new UnreachableException(this, "it cannot be read", e);
    }
  }

  void set(Object holder, Object value) {
    try {
      ((Field) openedIn(holder)).set(holder, value);
    } catch (IllegalAccessException e) {
      throw new UnreachableException(this, "it cannot be written", e);
    }
  }

  /** For atomic access to this field of the holder. */
  VarHandle handle(Object holder) {
    Field field = (Field) openedIn(holder);
    try {
      PrivateMember.class.getModule().addReads(field.getDeclaringClass().getModule());
      return MethodHandles.privateLookupIn(field.getDeclaringClass(), MethodHandles.lookup())
          .unreflectVarHandle(field);
    } catch (IllegalAccessException e) {
      throw new UnreachableException(this, "it cannot be written", e);
    }
  }

  @Nullable Object call(Object holder, Object... arguments) {
    try {
      return ((Method) openedIn(holder)).invoke(holder, arguments);
    } catch (ReflectiveOperationException e) {
      throw new UnreachableException(this, "the call failed", e);
    }
  }

  private Member openedIn(@Nullable Object holder) {
    Member member = opened();
    if (holder != null && !member.getDeclaringClass().isInstance(holder)) {
      throw new UnreachableException(this, "the object is a " + holder.getClass().getName(), null);
    }
    return member;
  }

  private Member opened() {
    return OPENED.computeIfAbsent(this, PrivateMember::open);
  }

  private Member open() {
    Class<?> declaring = null;
    try {
      declaring = Class.forName(owner, false, PrivateMember.class.getClassLoader());
      Member member =
          parameters == null
              ? declaring.getDeclaredField(name)
              : declaring.getDeclaredMethod(name, parameters.toArray(Class<?>[]::new));
      Class<?> found =
          member instanceof Field field ? field.getType() : ((Method) member).getReturnType();
      if (!type.isAssignableFrom(found)) {
        throw new UnreachableException(this, versionOf(declaring) + " has it as a " + found, null);
      }
      ((AccessibleObject) member).setAccessible(true);
      return member;
    } catch (ReflectiveOperationException | LinkageError e) {
      throw new UnreachableException(this, versionOf(declaring) + " lacks it", e);
    } catch (InaccessibleObjectException e) {
      throw new UnreachableException(this, "its package is not open to io.phaseloop.reactor", e);
    }
  }

  private static String versionOf(@Nullable Class<?> type) {
    String version = type == null ? null : type.getPackage().getImplementationVersion();
    return version == null ? "this version of the library" : "version " + version;
  }
}
