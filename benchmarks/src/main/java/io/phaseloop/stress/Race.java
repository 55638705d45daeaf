package io.phaseloop.stress;

import static java.time.Duration.ofHours;

import io.phaseloop.Loop;
import io.phaseloop.LoopBuilder;
import io.phaseloop.ThrowingConsumer;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One sample of a race. One actor runs a real loop, from its start to its end, and the other is its
 * rival; so two cores are enough.
 *
 * <p>A loop lives for microseconds, and the windows in question are nanoseconds wide. So the rival
 * waits for a mark in the loop's program, and then both pause for a random time, which sweeps the
 * rival's step across the loop's next ones.
 *
 * <p>Every program here ends by itself once the rival's step has taken effect. A lost wake-up or a
 * forgotten timer therefore shows as a loop that is stuck.
 */
final class Race {
  private static final int SPINS_BEFORE_NAPS = 20_000;
  private static final long NAP_NANOS = 1_000_000;

  /**
   * Naps until a loop counts as stuck: ten seconds in which this JVM was running. After the first
   * such loop the test has failed, and there is no reason left to be patient.
   */
  private static volatile int patience = 10_000;

  private volatile @Nullable Loop loop;
  private volatile boolean ended;
  private boolean stuck;
  private String failure = "";

  /** The loop's actor. The mark is the end of {@code main}. */
  void run(ThrowingConsumer<Loop> main) {
    runToMark(
        Loop.builder(),
        own -> {
          main.accept(own);
          mark();
        });
  }

  /** The loop's actor, for a program that calls {@link #mark()} itself. */
  void runToMark(LoopBuilder options, ThrowingConsumer<Loop> main) {
    try {
      options.run(main);
    } catch (RuntimeException | Error thrown) {
      // An actor that throws would leave the other one waiting for good.
      failure = "; threw " + thrown.getClass().getSimpleName();
    } finally {
      ended = true;
    }
  }

  /** Lets the rival go. */
  void mark() {
    loop = Loop.current();
    pause(5);
  }

  /** The rival's actor: takes its step after the mark, and waits for the loop's end. */
  void rival(Consumer<Loop> step) {
    await(() -> loop != null || ended, Integer.MAX_VALUE);
    Loop marked = loop;
    if (marked == null) {
      stuck = true;
      return;
    }
    pause(9);
    step.accept(marked);
    awaitLoop(() -> ended);
    if (stuck) {
      marked.close();
    }
  }

  /** Has the rival wait for the loop to get somewhere, and then pause before its next step. */
  void awaitLoop(BooleanSupplier arrived) {
    if (!await(arrived, patience)) {
      stuck = true;
      patience = 10;
    }
    pause(7);
  }

  /** For the arbiter: what it saw, and whether the loop was closed by force, or threw. */
  String outcome(String seen) {
    return (stuck ? "stuck; " : "") + seen + failure;
  }

  /** Keeps a loop alive, and lets it sleep, until the result is run. */
  static Runnable hold(Loop loop) {
    return loop.setTimeout(() -> {}, ofHours(1))::cancel;
  }

  /** Up to two to this power of spins, each order of magnitude being as likely as the next. */
  static void pause(int power) {
    ThreadLocalRandom random = ThreadLocalRandom.current();
    for (int spins = random.nextInt(1 << random.nextInt(power + 1)); spins > 0; spins--) {
      Thread.onSpinWait();
    }
  }

  private static boolean await(BooleanSupplier condition, int naps) {
    for (long looks = -SPINS_BEFORE_NAPS; !condition.getAsBoolean(); looks++) {
      if (looks < 0) {
        Thread.onSpinWait();
      } else if (looks < naps) {
        LockSupport.parkNanos(NAP_NANOS);
      } else {
        return false;
      }
    }
    return true;
  }
}
