package io.phaseloop.samples.docs;

import io.phaseloop.reactor.LoopSchedulers;
import java.time.Duration;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

/** One line puts Reactor's shared schedulers on loops. */
public final class SwapInExample {
  private SwapInExample() {}

  public static void main(String[] args) {
    Disposable undo = LoopSchedulers.install(); // RxJava: LoopRxSchedulers.install()

    String thread =
        Mono.delay(Duration.ofMillis(10)).map(tick -> Thread.currentThread().getName()).block();
    System.out.println(thread);

    undo.dispose();
  }
}
