package io.phaseloop;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.phaseloop.testing.Loops;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** A test's loop leaves nothing behind, whichever thread closes it, or if none does. */
@SuppressWarnings("FutureReturnValueIgnored")
class TestLoopLifeTest {
  private final AssertionError failed = new AssertionError("expected 1");

  @Test
  void aForgottenLoopFailsOneCreateWithItsOriginAndItsError() {
    TestLoop forgotten = TestLoop.create();
    Promise.reject(failed);

    assertThatThrownBy(TestLoop::create)
        .hasMessageContaining("never closed")
        .hasSuppressedException(failed)
        .cause()
        .hasStackTraceContaining("aForgottenLoopFailsOneCreate");
    assertThat(forgotten.loop().isClosed()).isTrue();
    TestLoop.create().close();
  }

  @Test
  void soDoesOneWhoseThreadHasEnded() throws InterruptedException {
    CompletableFuture<TestLoop> forgotten = new CompletableFuture<>();
    Thread earlier = new Thread(() -> forgotten.complete(TestLoop.create()));
    earlier.start();
    earlier.join();

    assertThatThrownBy(TestLoop::create).hasMessageContaining("never closed");
    assertThat(forgotten.join().loop().isClosed()).isTrue();
    TestLoop.create().close();
  }

  @Test
  void anotherThreadIsToldWhyItCannotRunTheLoopAndMayCloseIt() {
    try (TestLoop test = TestLoop.create()) {
      Promise.reject(failed);

      assertThatThrownBy(Loops.runOnNewThread("test", () -> test.advance(ZERO))::join)
          .hasMessageContaining("create it in the test method");
      assertThatThrownBy(Loops.runOnNewThread("tear-down", test::close)::join).hasCause(failed);
      assertThat(test.loop().isClosed()).isTrue();
    }
    assertThatThrownBy(Loop::current).hasMessageContaining("needs a loop");
    TestLoop.create().close();
  }

  @Test
  void closingFromAnotherThreadEndsACallThatIsRunning() {
    try (TestLoop test = TestLoop.create().patience(ofHours(1))) {
      CompletableFuture<Void> begun = new CompletableFuture<>();
      test.loop().setImmediate(() -> begun.complete(null));
      var closed = begun.thenCompose(none -> Loops.runOnNewThread("tear-down", test::close));

      assertThatThrownBy(() -> test.await(closed.thenCompose(none -> new CompletableFuture<>())))
          .hasMessageContaining("closed before await");
      closed.join();
    }
  }

  @Test
  void closeWaitsForALanesTaskThatIsAboutToFail() {
    Thread own = Thread.currentThread();
    TestLoop test = TestLoop.create().quietPeriod(ofHours(1)).patience(ofHours(1));
    CompletableFuture<Void> closing = new CompletableFuture<>();
    test.loop().nextTick(() -> closing.complete(null));
    test.loop()
        .pool()
        .blocking()
        .execute(
            () -> {
              closing.join();
              while (own.getState() == Thread.State.RUNNABLE && !test.loop().isClosed()) {
                Thread.onSpinWait();
              }
              throw failed;
            });

    assertThatThrownBy(test::close).isSameAs(failed);
  }
}
