package io.phaseloop.tck.order;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.rxjava.LoopFlowable;
import io.phaseloop.stream.Publishers;
import io.phaseloop.stream.ReadableStream;
import io.reactivex.rxjava3.core.Completable;
import io.reactivex.rxjava3.core.Maybe;
import io.reactivex.rxjava3.core.Single;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Reactor's and RxJava's sources in promises and async functions. */
class AwaitSourcesTest {
  private static final String ASYNC = "io.phaseloop.Promise#isAsyncSupported";

  private final List<Object> events = new ArrayList<>();

  @Test
  @EnabledIf(ASYNC)
  void awaitsValuesAndErrorsFromOtherThreads() {
    IOException failure = new IOException();
    Loop.run(
        loop ->
            Promise.async(
                () -> {
                  events.add(Publishers.toPromise(Mono.delay(Duration.ofMillis(1))).await());
                  events.add(
                      LoopFlowable.toPromise(Single.timer(1, TimeUnit.MILLISECONDS)).await());
                  events.add(LoopFlowable.toPromise(Maybe.empty()).await());
                  for (Promise<?> failed :
                      List.of(
                          Publishers.toPromise(Mono.error(failure)),
                          LoopFlowable.toPromise(Completable.error(failure)))) {
                    failed.catchAccept(events::add);
                  }
                  try {
                    LoopFlowable.toPromise(Single.error(failure)).await();
                  } catch (IOException e) {
                    events.add(e);
                  }
                  events.add(Thread.currentThread());
                }));
    assertThat(events)
        .containsExactly(0L, 0L, null, failure, failure, failure, Thread.currentThread());
  }

  @Test
  @EnabledIf(ASYNC)
  void iterationRequestsLittleAndLeavingCancels() {
    AtomicLong requested = new AtomicLong();
    Flux<Integer> numbers =
        Flux.range(1, 1_000_000)
            .doOnRequest(requested::addAndGet)
            .doOnCancel(() -> events.add("cancelled"));
    Loop.run(
        loop ->
            Promise.async(
                () -> {
                  for (int number : ReadableStream.from(numbers).iterate()) {
                    loop.immediate().await();
                    if (number == 100) {
                      break;
                    }
                  }
                }));
    assertThat(events).containsExactly("cancelled");
    assertThat(requested.get()).isBetween(100L, 120L);
  }

  @Test
  void thenThatReturnsASourceWhichNothingWouldSubscribeToFails() {
    for (Object source :
        List.of(Mono.empty(), Single.just(1), Maybe.empty(), Completable.complete())) {
      assertThatIllegalStateException()
          .isThrownBy(() -> Loop.run(loop -> Promise.resolve().then(done -> source)))
          .withMessageMatching(".*nothing would wait for. Use thenCompose with \\w+.toPromise.*");
    }
  }
}
