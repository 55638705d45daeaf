package io.phaseloop.samples;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.ThrowingConsumer;
import io.phaseloop.ThrowingRunnable;
import io.phaseloop.monitor.Timeline;
import io.phaseloop.monitor.TimelineRecorder;
import java.time.Duration;

/**
 * A small program for the picture of {@code ./demo phases}. Each callback is a class, since a
 * timeline names a lambda only by where it is written, and takes long enough for its name to fit.
 */
final class Tour {
  private final Phases.Clock clock;

  private Tour(Phases.Clock clock) {
    this.clock = clock;
  }

  static Timeline record(Phases.Clock clock) {
    Start main = new Tour(clock).new Start();
    try (TimelineRecorder recorder = TimelineRecorder.startAll()) {
      Loop.builder().clock(clock::nanoTime).run(main);
      return recorder.stop();
    }
  }

  private final class Start implements ThrowingConsumer<Loop> {
    @Override
    public void accept(Loop loop) {
      loop.setTimeout(new Heartbeat(), Duration.ofMillis(44));
      Promise.resolve().thenRun(new Connect());
      loop.nextTick(new Greet());
      clock.spend(9);
      loop.pool().files().run(new ReadOrder()).thenRun(new ParseOrder());
      clock.spend(3);
    }
  }

  private final class Greet implements Runnable {
    @Override
    public void run() {
      clock.spend(9);
    }
  }

  private final class Connect implements ThrowingRunnable {
    @Override
    public void run() {
      clock.spend(12);
    }
  }

  private final class Heartbeat implements Runnable {
    @Override
    public void run() {
      clock.spend(14);
    }
  }

  private final class ReadOrder implements ThrowingRunnable {
    @Override
    public void run() {
      clock.spend(67);
    }
  }

  /** The timeout is due first, and still the immediate runs first: check follows poll. */
  private final class ParseOrder implements ThrowingRunnable {
    @Override
    public void run() {
      Loop loop = Loop.current();
      loop.setTimeout(new Timeout(), Duration.ZERO);
      loop.setImmediate(new Immediate());
      clock.spend(18);
      loop.pool().cpu().run(new SignReceipt()).thenRun(new SendReceipt());
      clock.spend(6);
    }
  }

  private final class Immediate implements Runnable {
    @Override
    public void run() {
      clock.spend(15);
    }
  }

  private final class Timeout implements Runnable {
    @Override
    public void run() {
      clock.spend(13);
    }
  }

  /** It is done while the loop is busy, so its result has to wait. */
  private final class SignReceipt implements ThrowingRunnable {
    @Override
    public void run() {
      clock.spend(24);
    }
  }

  private final class SendReceipt implements ThrowingRunnable {
    @Override
    public void run() {
      clock.spend(30);
    }
  }
}
