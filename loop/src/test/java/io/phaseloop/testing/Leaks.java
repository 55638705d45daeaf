package io.phaseloop.testing;

import static io.phaseloop.testing.Loops.ask;
import static io.phaseloop.testing.Loops.engine;
import static io.phaseloop.testing.Loops.turn;
import static java.time.Duration.ofMillis;

import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufAllocatorMetricProvider;
import io.netty.util.internal.PlatformDependent;
import io.phaseloop.Loop;
import io.phaseloop.LoopBuilder;
import io.phaseloop.ThrowingConsumer;
import io.phaseloop.ThrowingRunnable;
import io.phaseloop.WorkerPool;
import io.phaseloop.internal.engine.Engine;
import java.io.File;
import java.io.IOException;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/**
 * Checks that a scenario gives back the descriptors (on Linux), threads, timers and direct memory
 * that it took. It runs the scenario 5 to 17 times, so that must be repeatable.
 *
 * <p>Chance is kept out in three ways. The first run is not judged, since it loads and starts what
 * then stays. Descriptors and threads are told apart by identity, so other tests' cannot hide a
 * leak by ending. And it takes four runs in a row that together leave nothing to pass: a round that
 * leaves something, as what starts late does once, is followed by up to three more, with ever more
 * time to go. So a leak in one run of four fails, and a rarer race should be run many times.
 */
public final class Leaks {
  private static final long[] PATIENCE_MILLIS = {500, 1_000, 2_000, 10_000};
  private static final int RUNS_IN_A_ROUND = 4;

  /** Threads that are kept for the whole JVM. They count only while they are at work. */
  private static final Pattern CACHED =
      Pattern.compile(
          "process reaper.*|phaseloop-(pipe|files|cpu|lookups|blocking)-\\d+|ForkJoinPool.*");

  private final Set<String> descriptors = descriptors();
  private final Set<Thread> threads = Thread.getAllStackTraces().keySet();
  private final Map<String, Long> directBytes = directBytes();

  private Leaks() {}

  /** Options for a loop whose pool keeps no idle threads, and so none of their native buffers. */
  public static LoopBuilder builder() {
    return Loop.builder().pool(WorkerPool.builder().name("brief").idleTimeout(ofMillis(5)).build());
  }

  /** For a scenario that ends its own loops. */
  public static void check(ThrowingRunnable scenario) throws Exception {
    check(scenario, List::of, PATIENCE_MILLIS);
  }

  /** {@link #check(LoopBuilder, ThrowingConsumer)} with the options of {@link #builder()}. */
  public static void check(ThrowingConsumer<Loop> scenario) throws Exception {
    check(builder(), scenario);
  }

  /**
   * Runs a scenario on this thread, with a started loop. That must go on serving, with no timer,
   * job or channel left. It is still open during the check, since closing it would tidy up.
   */
  public static void check(LoopBuilder options, ThrowingConsumer<Loop> scenario) throws Exception {
    try (Loop loop = options.start("checked")) {
      check(() -> scenario.accept(loop), () -> leftOn(loop), PATIENCE_MILLIS);
    }
  }

  static void check(ThrowingRunnable scenario, Supplier<List<String>> more, long... patienceMillis)
      throws Exception {
    scenario.run();
    List<String> left = List.of();
    for (long millis : patienceMillis) {
      Leaks before = new Leaks();
      for (int run = 0; run < RUNS_IN_A_ROUND; run++) {
        scenario.run();
      }
      left = before.awaitReturn(more, millis);
      if (left.isEmpty()) {
        return;
      }
    }
    throw new AssertionError("Each round of runs left something behind. The last: " + left);
  }

  static List<String> leftOn(Loop loop) {
    turn(loop);
    Engine engine = engine(loop);
    Map<String, Integer> counts =
        ask(
            loop,
            () ->
                Map.of(
                    "timers", engine.timers().snapshot().size(),
                    "jobs", engine.jobs().inFlight(),
                    "channels", engine.poller().channels()));
    return counts.entrySet().stream()
        .filter(each -> each.getValue() > 0)
        .map(Object::toString)
        .toList();
  }

  /** No event announces that a thread has ended, or that another has closed a descriptor. */
  private List<String> awaitReturn(Supplier<List<String>> more, long millis)
      throws InterruptedException {
    for (long waited = 0, nap = 1; ; waited += nap, nap = Math.min(2 * nap, 100)) {
      List<String> left = new ArrayList<>(more.get());
      descriptors().stream().filter(each -> !descriptors.contains(each)).forEach(left::add);
      Thread.getAllStackTraces().keySet().stream()
          .filter(thread -> !threads.contains(thread) && !isIdleInCache(thread))
          .forEach(thread -> left.add("thread " + thread.getName()));
      // Last, because a collection would also close forgotten files.
      if (left.isEmpty() && !grownMemory().isEmpty()) {
        System.gc();
        left.addAll(grownMemory());
      }
      if (left.isEmpty() || waited >= millis) {
        return left;
      }
      Thread.sleep(nap);
    }
  }

  private static boolean isIdleInCache(Thread thread) {
    return CACHED.matcher(thread.getName()).matches() && thread.getState() != Thread.State.RUNNABLE;
  }

  private List<String> grownMemory() {
    return directBytes().entrySet().stream()
        .filter(now -> now.getValue() > directBytes.get(now.getKey()))
        .map(
            now ->
                (now.getValue() - directBytes.get(now.getKey()))
                    + " direct bytes of "
                    + now.getKey())
        .toList();
  }

  /** Netty's allocator counts whole chunks, and keeps a bounded number of them. */
  private static Map<String, Long> directBytes() {
    return Map.of(
        "the JDK",
        ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
            .filter(pool -> pool.getName().equals("direct"))
            .mapToLong(BufferPoolMXBean::getMemoryUsed)
            .sum(),
        "Netty",
        PlatformDependent.usedDirectMemory(),
        "Netty's allocator",
        ((ByteBufAllocatorMetricProvider) ByteBufAllocator.DEFAULT).metric().usedDirectMemory());
  }

  private static Set<String> descriptors() {
    Set<String> open = new HashSet<>();
    File[] links = new File("/proc/self/fd").listFiles();
    for (File link : links == null ? new File[0] : links) {
      try {
        open.add("descriptor " + link.getName() + " of " + Files.readSymbolicLink(link.toPath()));
      } catch (IOException closedMeanwhile) {
        // The listing's own is one of these.
      }
    }
    return open;
  }
}
