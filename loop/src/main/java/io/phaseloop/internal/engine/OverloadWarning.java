package io.phaseloop.internal.engine;

import io.netty.util.concurrent.GlobalEventExecutor;
import java.lang.System.Logger.Level;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/** Tells the operator, once for the whole JVM, that load can be shed. Each loop calls it. */
final class OverloadWarning {
  private static final AtomicBoolean GIVEN = new AtomicBoolean();

  private OverloadWarning() {}

  /** Only a server's loop has load to shed. A logger may block, so another thread calls it. */
  static void give(Engine engine) {
    if (!GIVEN.get()
        && keepsRealTime(engine)
        && engine.poller().hasServerChannel()
        && GIVEN.compareAndSet(false, true)) {
      String loop = engine.name();
      GlobalEventExecutor.INSTANCE.execute(() -> log(loop));
    }
  }

  /** A test's virtual clock jumps, which would look like overload. */
  private static boolean keepsRealTime(Engine engine) {
    return Math.abs(engine.backlog().nowNanos() - System.nanoTime()) < TimeUnit.SECONDS.toNanos(1);
  }

  private static void log(String loop) {
    String message =
        ("Loop \"%s\" is overloaded: for seconds, work has come faster than it is done, and waits"
                + " over 100 ms. To answer the HTTP requests that wait too long with 503, and the"
                + " rest in time, set phaseloop.overload.max-delay=100ms. For Reactor Netty without"
                + " Spring Boot, call LoopNetty.shedLoad")
            .formatted(loop);
    System.getLogger("io.phaseloop.overload").log(Level.WARNING, message);
  }
}
