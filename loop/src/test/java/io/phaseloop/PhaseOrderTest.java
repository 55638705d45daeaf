package io.phaseloop;

import static io.phaseloop.testing.Loops.engine;
import static io.phaseloop.testing.Loops.once;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.internal.engine.Completion;
import io.phaseloop.testing.VirtualClock;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PhaseOrderTest {
  private final List<String> trace = new ArrayList<>();
  private final VirtualClock clock = new VirtualClock();

  private Runnable log(String label) {
    return () -> trace.add(label);
  }

  /** Logs the phase, and queues a microtask and then a tick. */
  private Runnable drained(Loop loop) {
    return () -> {
      trace.add(loop.phase().name());
      loop.queueMicrotask(log("microtask"));
      loop.nextTick(log("tick"));
    };
  }

  @Test
  void everyPhaseRunsInTurnWithADrainAfterEachCallback() {
    Loop.builder()
        .clock(clock)
        .run(
            loop -> {
              Runnable callback = drained(loop);
              loop.onExit(code -> trace.add(loop.phase().name()));
              loop.onBeforeExit(callback);
              for (int i = 0; i < 2; i++) {
                loop.onIdle(() -> {}).close(callback);
                loop.setImmediate(callback);
                loop.execute(callback);
                once(loop::onPrepare, callback);
                once(loop::onIdle, callback);
                engine(loop).callbacks().addPending(callback);
                loop.setTimeout(callback, ofMillis(1));
                loop.setTimeout(callback, ofMillis(2));
              }
              loop.setImmediate(() -> clock.advance(ofMillis(1)));
              clock.advance(ofMillis(1));
              callback.run();
            });

    List<String> expected = new ArrayList<>(List.of("MAIN", "tick", "microtask"));
    for (String phase : "TIMERS PENDING IDLE PREPARE POLL CHECK CLOSE TIMERS".split(" ", -1)) {
      expected.addAll(List.of(phase, "tick", "microtask", phase, "tick", "microtask"));
    }
    expected.addAll(List.of("BEFORE_EXIT", "tick", "microtask", "EXIT"));
    assertThat(trace).isEqualTo(expected);
  }

  @Test
  void pendingCallbackQueuedInThePendingPhaseRunsAfterPoll() {
    Loop.run(
        loop -> {
          var callbacks = engine(loop).callbacks();
          callbacks.addPending(
              () -> {
                trace.add("first");
                callbacks.addPending(() -> trace.add("second in " + loop.phase()));
              });
          loop.execute(log("poll"));
          loop.setImmediate(log("check"));
        });
    assertThat(trace).containsExactly("first", "poll", "second in PENDING", "check");
  }

  @Test
  void pendingCallbacksGetEightRoundsBeforeCheck() {
    int[] rounds = {0};
    Loop.run(
        loop -> {
          loop.execute(
              new Runnable() {
                @Override
                public void run() {
                  if (loop.phase() == Phase.POLL || ++rounds[0] < 20) {
                    engine(loop).callbacks().addPending(this);
                  }
                }
              });
          loop.setImmediate(() -> trace.add("check after " + rounds[0]));
        });
    assertThat(trace).containsExactly("check after 8");
    assertThat(rounds[0]).isEqualTo(20);
  }

  @Test
  void idleHookKeepsPollFromSleeping() {
    int[] turns = {0};
    Loop.run(
        loop -> {
          Timer far = loop.setTimeout(log("far"), ofHours(1));
          loop.onIdle(
                  () -> {
                    if (++turns[0] == 1000) {
                      far.cancel();
                    }
                  })
              .unref();
        });
    assertThat(turns[0]).isEqualTo(1000);
    assertThat(trace).isEmpty();
  }

  @Test
  void prepareHookLetsPollSleep() {
    int[] turns = {0};
    Loop.run(
        loop -> {
          Hook hook = loop.onPrepare(() -> turns[0]++);
          loop.setTimeout(hook::close, ofMillis(30));
        });
    assertThat(turns[0]).isLessThan(10);
  }

  @Test
  void workQueuedInPrepareStopsTheSleepThatFollows() {
    Loop.run(
        loop -> {
          Timer far = loop.setTimeout(log("far"), ofHours(1));
          once(
              loop::onPrepare,
              () ->
                  loop.setImmediate(
                      () -> {
                        trace.add("immediate");
                        once(loop::onPrepare, () -> loop.setTimeout(far::cancel, ofMillis(1)));
                      }));
        });
    assertThat(trace).containsExactly("immediate");
  }

  @Test
  void hookClosedByAnEarlierOneIsSkippedAndANewOneWaitsAnIteration() {
    Loop.run(
        loop -> {
          Hook[] second = new Hook[1];
          once(
              loop::onIdle,
              () -> {
                second[0].close(log("closed"));
                once(loop::onIdle, log("added"));
              });
          second[0] = loop.onIdle(log("skipped"));
        });
    assertThat(trace).containsExactly("closed", "added");
  }

  @Test
  void jobBegunInPollCompletesInALaterPollHoweverFastItIs() {
    Loop.run(
        loop -> {
          instantJob(
              loop,
              () -> {
                trace.add("first job");
                instantJob(loop, log("second job"));
                loop.setImmediate(log("check"));
              });
          loop.execute(log("task"));
        });
    assertThat(trace).containsExactly("first job", "task", "check", "second job");
  }

  private static void instantJob(Loop loop, Runnable callback) {
    Completion job =
        new Completion() {
          @Override
          public void run() {
            callback.run();
          }
        };
    engine(loop).jobs().begin(job);
    engine(loop).jobs().finish(job);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void noTimerRunsWhileTicksOrMicrotasksRequeueThemselves(boolean ticks) {
    Loop.builder()
        .clock(clock)
        .run(
            loop -> {
              Consumer<Runnable> queue = ticks ? loop::nextTick : loop::queueMicrotask;
              loop.setTimeout(log("timer"), ofMillis(1));
              queue.accept(
                  new Runnable() {
                    @Override
                    public void run() {
                      clock.advance(ofMillis(1));
                      queue.accept(clock.millis() < 100_000 ? this : log("last"));
                    }
                  });
            });
    assertThat(trace).containsExactly("last", "timer");
  }

  @Test
  void workChunkedByImmediatesLetsTimersIn() {
    Loop.builder()
        .clock(clock)
        .run(
            loop -> {
              loop.setTimeout(log("timer"), ofMillis(2));
              Promise.whileTrue(
                  () -> clock.millis() < 4,
                  () -> {
                    trace.add("chunk");
                    clock.advance(ofMillis(1));
                    return loop.immediate();
                  });
            });
    assertThat(trace).containsExactly("chunk", "chunk", "timer", "chunk", "chunk");
  }
}
