package io.phaseloop.samples.docs;

import io.phaseloop.AbortException;
import io.phaseloop.AbortSignal;
import io.phaseloop.AsyncLocal;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;

/** What takes the place of async and await, of AbortSignal and of AsyncLocalStorage. */
public final class AwaitExample {
  private AwaitExample() {}

  public static void main(String[] args) {
    chunks();
    await();
    locals();
  }

  private static void chunks() {
    AtomicInteger chunks = new AtomicInteger();
    int done =
        Loop.runAndGet(
            loop ->
                Promise.whileTrue(
                        () -> chunks.get() < 1000,
                        () -> loop.immediate().thenRun(chunks::incrementAndGet))
                    .then(end -> chunks.get()));
    System.out.println(done + " chunks");
  }

  private static void await() {
    try (Loop loop = Loop.start("api")) {
      String outcome =
          loop.call(
                  () ->
                      loop.delay(Duration.ofHours(1), AbortSignal.timeout(Duration.ofMillis(5)))
                          .then(elapsed -> "waited")
                          .catchError(AbortException.class, AbortException::code))
              .join();
      System.out.println(outcome);
    }
  }

  private static void locals() {
    AsyncLocal<String> requestId = new AsyncLocal<>();
    Loop.run(
        loop ->
            requestId.run(
                "r-17", () -> loop.setImmediate(() -> System.out.println(requestId.get()))));
  }
}
