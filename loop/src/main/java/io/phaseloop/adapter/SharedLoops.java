package io.phaseloop.adapter;

import io.phaseloop.Loop;
import io.phaseloop.internal.netty.NettyLoop;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The daemon loops behind the shared schedulers. They start at first need and never close, because
 * a pipeline keeps the scheduler that it was assembled with. Thread-safe.
 */
public final class SharedLoops {
  private static final List<Loop> PARALLEL = new ArrayList<>();
  private static final Map<String, Loop> SINGLE = new HashMap<>();

  private SharedLoops() {}

  /** The first loops of the one group for CPU work and timers. */
  public static synchronized List<Loop> parallel(int size) {
    while (PARALLEL.size() < size) {
      PARALLEL.add(start("parallel-phaseloop-" + (PARALLEL.size() + 1)));
    }
    return List.copyOf(PARALLEL.subList(0, size));
  }

  /** A library's own loop for its {@code single()}. */
  public static synchronized List<Loop> single(String library) {
    return List.of(SINGLE.computeIfAbsent(library, key -> start("single-phaseloop-" + key)));
  }

  /** Makes a loop that the whole JVM uses refuse to close. */
  public static void pin(Loop loop) {
    NettyLoop.engineOf(loop.asNetty()).lifecycle().pin();
  }

  private static Loop start(String name) {
    Loop loop = Loop.builder().daemon(true).start(name);
    pin(loop);
    return loop;
  }
}
