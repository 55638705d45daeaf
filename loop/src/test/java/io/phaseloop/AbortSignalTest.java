package io.phaseloop;

import static io.phaseloop.testing.Loops.survivors;
import static io.phaseloop.testing.Loops.tell;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.phaseloop.testing.VirtualClock;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;

class AbortSignalTest {
  private final AbortController controller = new AbortController();
  private final AbortSignal signal = controller.signal();
  private final IOException cause = new IOException("cause");
  private final List<Object> trace = new CopyOnWriteArrayList<>();

  @Test
  void onlyTheFirstAbortCounts() {
    assertThat(signal.isAborted()).isFalse();
    signal.throwIfAborted();
    assertThatIllegalStateException().isThrownBy(signal::reason);

    controller.abort(cause);
    controller.abort();

    assertThat(signal.reason()).hasCause(cause);
    assertThat(signal.reason().code()).isEqualTo("ABORT_ERR");
    assertThatThrownBy(signal::throwIfAborted).isSameAs(signal.reason());
  }

  @Test
  void listenersOfTheAbortingLoopRunInsideTheCallAndOneThatThrowsStopsNoOther() {
    Loop.builder()
        .errorHandler(error -> trace.add("uncaught"))
        .run(
            loop -> {
              Registration[] removed = new Registration[1];
              signal.onAbort(
                  reason -> {
                    trace.add("first");
                    removed[0].remove();
                    throw reason;
                  });
              removed[0] = signal.onAbort(reason -> trace.add("removed"));
              signal.onAbort(reason -> trace.add("last"));
              controller.abort();
              trace.add("returned");
            });
    assertThat(trace).containsExactly("first", "last", "returned", "uncaught");
  }

  @Test
  void listenerAddedAfterTheAbortRunsOnTheNextTick() {
    controller.abort();
    Loop.run(
        loop -> {
          signal.onAbort(trace::add);
          signal.onAbort(trace::add).remove();
          trace.add("added");
        });
    assertThat(trace).containsExactly("added", signal.reason());
  }

  @Test
  void eachListenerRunsOnItsOwnLoop() {
    try (LoopGroup group = Loop.builder().startGroup("g", 2)) {
      for (Loop loop : group.loops()) {
        tell(loop, () -> signal.onAbort(reason -> trace.add(Thread.currentThread().getName())));
      }
      controller.abort();
    }
    assertThat(trace).containsExactlyInAnyOrder("g-1", "g-2");
  }

  @Test
  void listenerRunsExactlyOnceInARaceWithTheAbort() {
    int[] calls = {0};
    try (Loop loop = Loop.start("racing")) {
      for (int i = 0; i < 20_000; i++) {
        AbortController racing = new AbortController();
        loop.execute(() -> racing.signal().onAbort(reason -> calls[0]++));
        racing.abort();
      }
    }
    assertThat(calls[0]).isEqualTo(20_000);
  }

  @Test
  void timeoutRejectsALongerDelayAndFreesItsTimer() {
    VirtualClock clock = new VirtualClock();
    Loop.builder()
        .clock(clock)
        .run(
            loop -> {
              clock.stepWith(loop, ofMillis(1));
              loop.delay(ofHours(1), AbortSignal.timeout(ofMillis(50)))
                  .whenSettled(trace::add, error -> trace.add(error.getCause().getClass()));
            });
    assertThat(trace).containsExactly(TimeoutException.class);
    assertThat(clock.millis()).isEqualTo(50);
  }

  @Test
  void delayIgnoresALateAbortAndRefusesAnEarlyOne() {
    Loop.run(
        loop ->
            loop.delay(ofMillis(1), signal)
                .thenRun(controller::abort)
                .thenRun(() -> trace.add("elapsed"))
                .thenCompose(none -> loop.delay(ofHours(1), signal))
                .whenSettled(trace::add, trace::add));
    assertThat(trace).containsExactly("elapsed", signal.reason());
  }

  @Test
  void anyAbortsOnceWithTheFirstReason() {
    AbortController later = new AbortController();
    AbortSignal any = AbortSignal.any(later.signal(), AbortSignal.any(signal, signal));
    Loop.run(
        loop -> {
          any.onAbort(trace::add);
          controller.abort(cause);
          later.abort();
        });
    assertThat(trace).containsExactly(signal.reason());
    assertThat(any.reason()).isSameAs(signal.reason());
    assertThat(AbortSignal.any().isAborted()).isFalse();
  }

  @Test
  void longLivedSignalKeepsNeitherDerivedSignalsNorEndedLoops() {
    List<WeakReference<Object>> gone = new ArrayList<>();
    Loop.run(
        loop -> {
          AbortSignal derived = AbortSignal.any(signal, AbortSignal.timeout(ofHours(1)));
          derived.onAbort(trace::add);
          gone.add(new WeakReference<>(derived));
          gone.add(new WeakReference<>(loop));
        });
    assertThat(survivors(gone)).isZero();
    controller.abort();
    assertThat(trace).isEmpty();
  }
}
