package io.phaseloop.samples.docs;

import io.phaseloop.AbortException;
import io.phaseloop.AbortSignal;
import io.phaseloop.AsyncLocal;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;

/** Promises without async functions, abort signals and async locals. */
public final class PromiseExample {
  private PromiseExample() {}

  public static void main(String[] args) {
    chunks();
    abort();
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

  private static void abort() {
    String outcome =
        Loop.runAndGet(
            loop ->
                loop.delay(Duration.ofHours(1), AbortSignal.timeout(Duration.ofMillis(5)))
                    .then(elapsed -> "waited")
                    .catchError(AbortException.class, AbortException::code));
    System.out.println(outcome);
  }

  private static void locals() {
    AsyncLocal<String> requestId = new AsyncLocal<>();
    Loop.run(
        loop ->
            requestId.run(
                "r-17", () -> loop.setImmediate(() -> System.out.println(requestId.get()))));
  }
}
