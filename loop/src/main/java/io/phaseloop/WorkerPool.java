package io.phaseloop;

import static java.util.Objects.requireNonNull;

import io.phaseloop.internal.config.Settings;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.pool.LaneThreads;
import io.phaseloop.internal.util.Nanos;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Threads for the work that would hold up a loop, in four {@linkplain Lane lanes} so that one kind
 * cannot starve another. Threads start on demand, end when idle and never keep the JVM alive, so a
 * pool needs no closing. Thread-safe; any number of loops may share one.
 *
 * <pre>{@code
 * WorkerPool pool = WorkerPool.builder().fileThreads(16).build();
 * Loop.builder()
 *     .pool(pool)
 *     .run(
 *         loop ->
 *             loop.pool()
 *                 .cpu()
 *                 .submit(() -> BigInteger.TWO.pow(64).nextProbablePrime())
 *                 .thenAccept(System.out::println));
 * }</pre>
 */
public final class WorkerPool {
  /** The most threads that a lane may be given. */
  private static final int MAX_THREADS = 1024;

  private static final String SIZE_VARIABLE = "UV_THREADPOOL_SIZE";
  private static volatile @Nullable WorkerPool shared;

  private final String name;
  private final Lane files;
  private final Lane cpu;
  private final Lane lookups;
  private final Lane blocking;

  private WorkerPool(Builder options) {
    name = options.name;
    int cores = Math.min(Runtime.getRuntime().availableProcessors(), MAX_THREADS);
    files = options.lane("files", options.fileThreads, 4, true);
    cpu = options.lane("cpu", options.cpuThreads, cores, true);
    lookups = options.lane("lookups", options.lookupThreads, 4, false);
    blocking = options.lane("blocking", options.blockingThreads, MAX_THREADS, false);
  }

  /**
   * The pool of every loop that was not given one.
   *
   * @throws IllegalArgumentException as {@link Builder#build()} does
   */
  public static WorkerPool shared() {
    WorkerPool pool = shared;
    return pool != null ? pool : createShared();
  }

  private static synchronized WorkerPool createShared() {
    WorkerPool pool = shared;
    if (pool == null) {
      pool = builder().name("phaseloop").build();
      shared = pool;
    }
    return pool;
  }

  /**
   * The pool of the loop that this thread is running.
   *
   * @throws IllegalStateException if there is no such loop
   */
  public static WorkerPool current() {
    return Loop.of(Engine.require("WorkerPool.current")).pool();
  }

  /** Keeps the JVM from ending with a file half written. Null stands for the shared pool. */
  static void finishFileJobs(@Nullable WorkerPool chosen) {
    WorkerPool pool = chosen == null ? shared : chosen;
    if (pool != null) {
      pool.files.holdJvm();
    }
  }

  /** Starts from the default options. */
  public static Builder builder() {
    return new Builder(System.getenv(SIZE_VARIABLE));
  }

  /** What its threads' names begin with: {@code phaseloop} for the shared pool. */
  public String name() {
    return name;
  }

  /** The lane for the file system: 4 threads by default. */
  public Lane files() {
    return files;
  }

  /** The lane for computing, such as hashing and compressing: a thread per core by default. */
  public Lane cpu() {
    return cpu;
  }

  /** The lane for the system's name resolver: 4 threads by default. */
  public Lane lookups() {
    return lookups;
  }

  /**
   * The lane for waits with no end in sight, such as a pipe or a blocking client. It starts a
   * thread whenever all are busy, by default up to 1,024.
   */
  public Lane blocking() {
    return blocking;
  }

  /** The four lanes. */
  public List<Lane> lanes() {
    return List.of(files, cpu, lookups, blocking);
  }

  /**
   * The options of a pool, whose lanes have from 1 to 1,024 threads. It may be used again; it is
   * not shared.
   */
  public static final class Builder {
    private static final int UNSET = 0;

    private final @Nullable String sizeVariable;
    private String name = "pool";
    private int fileThreads = UNSET;
    private int cpuThreads = UNSET;
    private int lookupThreads = UNSET;
    private int blockingThreads = MAX_THREADS;
    private int queueLimit = 1_000_000;
    private Duration idleTimeout = Duration.ofSeconds(30);

    Builder(@Nullable String sizeVariable) {
      this.sizeVariable = sizeVariable;
    }

    /** Names the threads {@code name-files-1}, {@code name-cpu-1} and so on. */
    public Builder name(String name) {
      this.name = requireNonNull(name, "name must not be null");
      return this;
    }

    /** Sizes {@link WorkerPool#files()}. */
    public Builder fileThreads(int threads) {
      fileThreads = checkSize("fileThreads", threads);
      return this;
    }

    /** Sizes {@link WorkerPool#cpu()}. */
    public Builder cpuThreads(int threads) {
      cpuThreads = checkSize("cpuThreads", threads);
      return this;
    }

    /** Sizes {@link WorkerPool#lookups()}. */
    public Builder lookupThreads(int threads) {
      lookupThreads = checkSize("lookupThreads", threads);
      return this;
    }

    /** Sets how far {@link WorkerPool#blocking()} may grow. */
    public Builder blockingThreads(int threads) {
      blockingThreads = checkSize("blockingThreads", threads);
      return this;
    }

    /** Sets how many jobs may wait in each lane: 1,000,000 by default. */
    public Builder queueLimit(int jobs) {
      if (jobs < 1) {
        throw new IllegalArgumentException("queueLimit must be at least 1, not " + jobs);
      }
      queueLimit = jobs;
      return this;
    }

    /** Sets how long a thread stays without a job: 30 seconds by default. Zero is no limit. */
    public Builder idleTimeout(Duration timeout) {
      if (requireNonNull(timeout, "timeout must not be null").isNegative()) {
        throw new IllegalArgumentException("idleTimeout must not be negative, but is " + timeout);
      }
      idleTimeout = timeout.isZero() ? Duration.ofNanos(Nanos.NEVER) : timeout;
      return this;
    }

    /**
     * Makes the pool. The setting {@code phaseloop.pool-size}, or else the environment variable
     * {@code UV_THREADPOOL_SIZE}, sizes each of the files, CPU and lookups lanes that has no size
     * from this builder.
     *
     * @throws IllegalArgumentException if one of those is needed and is not a valid size
     */
    public WorkerPool build() {
      return new WorkerPool(this);
    }

    private Lane lane(String lane, int chosen, int usual, boolean usesCores) {
      int threads =
          chosen != UNSET
              ? chosen
              : Settings.POOL_SIZE.get().orElseGet(() -> sizeFromEnvironment(usual));
      return new Lane(
          new LaneThreads(name, lane, threads, queueLimit, Nanos.of(idleTimeout), usesCores));
    }

    private int sizeFromEnvironment(int usual) {
      if (sizeVariable == null || sizeVariable.isBlank()) {
        return usual;
      }
      try {
        return checkSize(SIZE_VARIABLE, Integer.parseInt(sizeVariable.strip()));
      } catch (NumberFormatException e) {
        throw badSize(SIZE_VARIABLE, '"' + sizeVariable + '"');
      }
    }

    private static int checkSize(String setting, int threads) {
      if (threads < 1 || threads > MAX_THREADS) {
        throw badSize(setting, threads);
      }
      return threads;
    }

    private static IllegalArgumentException badSize(String setting, Object value) {
      return new IllegalArgumentException(
          "%s must be a whole number from 1 to %d, not %s".formatted(setting, MAX_THREADS, value));
    }
  }
}
