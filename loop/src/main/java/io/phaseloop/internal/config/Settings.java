package io.phaseloop.internal.config;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * Every setting. A line here makes one a system property, an environment variable and a Spring
 * property. Describe it in the Reactor adapter's {@code spring-configuration-metadata.json} and in
 * {@code docs/settings.md}.
 */
public final class Settings {
  private static final List<Setting<?>> ALL = new ArrayList<>();

  public static final Setting<Boolean> ENABLED = add("enabled", "true", Values::flag);
  public static final Setting<Boolean> SHARE_LOOPS = add("share-loops", "false", Values::flag);
  public static final Setting<Boolean> BOUNDED_ELASTIC =
      add("bounded-elastic", "true", Values::flag);
  public static final Setting<Boolean> REDIS_CONNECTION_PER_LOOP =
      add("redis.connection-per-loop", "false", Values::flag);
  public static final Setting<Boolean> DEBUG = add("debug", "false", Values::flag);

  /** Empty if off. A second is above what a cold JVM needs to load a first request's classes. */
  public static final Setting<Optional<Duration>> STALL_LIMIT =
      add("stall-limit", "1s", Values::timeOrOff);

  /** A callback that runs for longer gets into the stall table. Empty if off. */
  public static final Setting<Optional<Duration>> STALL_THRESHOLD =
      add("stall-threshold", "20ms", Values::timeOrOff);

  /** A loop that one callback holds for longer is unhealthy. Empty if none ever is. */
  public static final Setting<Optional<Duration>> STUCK_LIMIT =
      add("stuck-limit", "10s", Values::timeOrOff);

  /** Whether Reactor's pipelines tell the watchdog which request they work for. */
  public static final Setting<Boolean> STALL_ROUTES = add("stall-routes", "true", Values::flag);

  /** The name of a {@code Transport}, or empty for the best one. */
  public static final Setting<Optional<String>> TRANSPORT =
      add("transport", "auto", Values.orAuto(Values.oneOf("epoll", "kqueue", "io_uring", "nio")));

  /** The threads in each of a pool's lanes for files, CPU work and lookups. */
  public static final Setting<Optional<Integer>> POOL_SIZE =
      add("pool-size", "auto", Values.orAuto(Values.between(1, 1024)));

  /** How long a request may wait for an overloaded loop before it is shed. Empty if off. */
  public static final Setting<Optional<Duration>> OVERLOAD_MAX_DELAY =
      add("overload.max-delay", "off", Values::timeOrOff);

  /** Paths that are never shed. */
  public static final Setting<List<String>> OVERLOAD_EXEMPT =
      add("overload.exempt", "", Values::paths);

  private Settings() {}

  public static List<Setting<?>> all() {
    return List.copyOf(ALL);
  }

  private static <T> Setting<T> add(String name, String byDefault, Function<String, T> parser) {
    Setting<T> setting = new Setting<>("phaseloop." + name, byDefault, parser);
    ALL.add(setting);
    return setting;
  }
}
