package io.phaseloop.internal.util;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The OpenTelemetry Java agent's context at one point. Thread-safe, and compiled away without the
 * agent.
 *
 * <p>The agent ties its context to a task that passes through an executor which it knows by name.
 * It knows none of ours, so tasks are passed through one of the JDK's, which hands them back.
 */
public final class Trace {
  private static final boolean AGENT = isAgentPresent();
  private static final ThreadLocal<@Nullable Runnable> ACTION = new ThreadLocal<>();

  /**
   * It must be a lambda: the agent wraps those, and the wrapper can run many times. Other tasks it
   * only marks, for one run.
   */
  private static final Runnable RUN_ACTION = Trace::runAction;

  private final Runnable runActionInContext;

  private Trace(Runnable runActionInContext) {
    this.runActionInContext = runActionInContext;
  }

  /** Null outside any trace. */
  public static @Nullable Trace current() {
    if (!AGENT) {
      return null;
    }
    Runnable carried = carry(RUN_ACTION);
    return carried == RUN_ACTION ? null : new Trace(carried);
  }

  /** Ties every run of a callback to the current context. */
  public static Runnable bind(Runnable callback) {
    Trace trace = current();
    return trace == null ? callback : () -> trace.run(callback);
  }

  /**
   * Returns the task as the agent would pass it to a stock executor, which for some libraries'
   * tasks is unchanged.
   */
  public static Runnable carry(Runnable task) {
    if (!AGENT) {
      return task;
    }
    Catcher catcher = new Catcher(task);
    Executors.unconfigurableExecutorService(catcher).execute(task);
    return catcher.caught;
  }

  public void run(Runnable action) {
    ACTION.set(action);
    runActionInContext.run();
  }

  private static void runAction() {
    Runnable action = requireNonNull(ACTION.get());
    ACTION.remove();
    action.run();
  }

  private static boolean isAgentPresent() {
    try {
      Class.forName("io.opentelemetry.javaagent.OpenTelemetryAgent", false, null);
      return true;
    } catch (ClassNotFoundException absent) {
      return false;
    }
  }

  private static final class Catcher extends AbstractExecutorService {
    Runnable caught;

    Catcher(Runnable task) {
      caught = task;
    }

    @Override
    public void execute(Runnable task) {
      caught = task;
    }

    @Override
    public void shutdown() {}

    @Override
    public List<Runnable> shutdownNow() {
      return List.of();
    }

    @Override
    public boolean isShutdown() {
      return false;
    }

    @Override
    public boolean isTerminated() {
      return false;
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit) {
      return false;
    }
  }
}
