package io.phaseloop.samples.docs;

import io.phaseloop.AbortController;
import io.phaseloop.AbortSignal;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.Registration;
import io.phaseloop.process.Signal;
import io.phaseloop.process.Signals;
import java.time.Duration;

/** Lets the first SIGTERM stop some work in good order. */
public final class SignalExample {
  private SignalExample() {}

  public static void main(String[] args) {
    Loop.run(
        loop -> {
          AbortController shutdown = new AbortController();
          Registration listening = Signals.on(Signal.SIGTERM, shutdown::abort);
          serve(shutdown.signal()).andFinally(listening::remove);
        });
  }

  private static Promise<Void> serve(AbortSignal shutdown) {
    return Loop.current().delay(Duration.ofMillis(1), shutdown);
  }
}
