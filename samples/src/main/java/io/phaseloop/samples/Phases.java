package io.phaseloop.samples;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.ThrowingConsumer;
import io.phaseloop.net.Net;
import io.phaseloop.net.Server;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;

/**
 * {@code ./demo phases}: the classic ordering puzzles, with the phase that ran each callback, and a
 * picture of a {@link Tour}.
 */
public final class Phases {
  private static final int DEPTH = 3;

  /** The puzzles' time, so that a test can supply its own. */
  interface Clock {
    long nanoTime();

    /** Holds up the calling thread. */
    void spend(long millis);
  }

  private final PrintStream out;
  private final Clock clock;

  Phases(PrintStream out, Clock clock) {
    this.out = out;
    this.clock = clock;
  }

  public static void main(String[] args) {
    System.exit(new Phases(System.out, new RealClock()).run(List.of(args), System.err));
  }

  /** Prints the puzzles and draws the picture, and returns the exit status. */
  int run(List<String> args, PrintStream err) {
    if (args.size() > 1 || args.contains("")) {
      return Console.fail(err, "usage: ./demo phases [FILE]");
    }
    run();
    Tour.record(clock); // The first time, loading classes would show in the picture.
    String file = args.isEmpty() ? "phases-timeline.svg" : args.get(0);
    try {
      Tour.record(clock).writeSvg(Path.of(file));
    } catch (IOException | InvalidPathException e) {
      return Console.fail(err, "cannot write " + file + ": " + e);
    }
    out.println("Drew the timeline of a small program. Open " + Console.printable(file));
    return 0;
  }

  void run() {
    puzzle(
        "1. Tick, promise, timeout and immediate, from main",
        this::fromMain,
        "Main took over 1 ms, so the timeout was due. After a quicker main, the immediate wins.");
    puzzle(
        "2. The same, inside an I/O callback",
        this::fromIo,
        "Check follows poll, so here the immediate always wins, even with the timeout due.");
    puzzle(
        "3. A 100 ms timer behind a 95 ms read with a 10 ms callback",
        this::lateTimer,
        "A delay is a minimum: no timer interrupts a callback.");
    puzzle(
        "4. Recursive ticks",
        loop -> recurse(loop, "tick", loop::nextTick),
        "The ticks are drained before the loop turns, so endless ticks would starve the timeout.");
    puzzle(
        "5. Recursive immediates",
        loop -> recurse(loop, "immediate", loop::setImmediate),
        "Each immediate waits for the next turn, so timers and I/O get in between.");
  }

  private void fromMain(Loop loop) {
    queueOneOfEach(loop);
    clock.spend(2);
    say("end of main");
  }

  private void fromIo(Loop loop) {
    Server server = Net.createServer();
    server.listen(0, "127.0.0.1").thenAccept(address -> Net.connect(address).end());
    server.onConnection(
        socket -> {
          server.close();
          queueOneOfEach(loop);
          clock.spend(2);
          say("end of the callback");
        });
  }

  private void queueOneOfEach(Loop loop) {
    loop.setTimeout(() -> say("timeout"), Duration.ZERO);
    loop.setImmediate(() -> say("immediate"));
    Promise.resolve("promise").thenAccept(this::say);
    loop.nextTick(() -> say("tick"));
  }

  private void lateTimer(Loop loop) {
    long startNanos = clock.nanoTime();
    loop.setTimeout(() -> sayWhen("100 ms timer fires", startNanos), Duration.ofMillis(100));
    loop.pool()
        .files()
        .run(() -> clock.spend(95 - millisSince(startNanos)))
        .thenRun(
            () -> {
              sayWhen("read callback starts", startNanos);
              clock.spend(10);
              sayWhen("read callback ends", startNanos);
            });
  }

  private void recurse(Loop loop, String name, Executor queue) {
    queue.execute(
        () -> {
          loop.setTimeout(() -> say("timeout"), Duration.ZERO);
          step(name, queue, 1);
        });
  }

  private void step(String name, Executor queue, int depth) {
    say(name + " " + depth);
    clock.spend(2);
    if (depth < DEPTH) {
      queue.execute(() -> step(name, queue, depth + 1));
    }
  }

  private void puzzle(String title, ThrowingConsumer<Loop> main, String moral) {
    out.println(title);
    Loop.builder().clock(clock::nanoTime).run(main);
    out.printf("   %s%n%n", moral);
  }

  private void sayWhen(String event, long startNanos) {
    say(event + " at " + millisSince(startNanos) + " ms");
  }

  private long millisSince(long startNanos) {
    return NANOSECONDS.toMillis(clock.nanoTime() - startNanos);
  }

  private void say(String event) {
    out.printf(
        "   %-8s %s%n", "[" + Loop.current().phase().name().toLowerCase(Locale.ROOT) + "]", event);
  }

  private static final class RealClock implements Clock {
    @Override
    public long nanoTime() {
      return System.nanoTime();
    }

    @Override
    public void spend(long millis) {
      long endNanos = nanoTime() + MILLISECONDS.toNanos(millis);
      for (long left; (left = endNanos - nanoTime()) > 0; ) {
        LockSupport.parkNanos(left);
      }
    }
  }
}
