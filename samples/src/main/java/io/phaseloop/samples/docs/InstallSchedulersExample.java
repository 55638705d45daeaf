package io.phaseloop.samples.docs;

import io.phaseloop.reactor.LoopSchedulers;
import java.time.Duration;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

/** An operator keeps the scheduler that it was assembled with. */
public final class InstallSchedulersExample {
  private InstallSchedulersExample() {}

  public static void main(String[] args) {
    Mono<Long> early = Mono.delay(Duration.ofMillis(1));
    Disposable undo = LoopSchedulers.install();
    Mono<Long> late = Mono.delay(Duration.ofMillis(1));

    System.out.println("early on a loop: " + early.map(tick -> isOnLoop()).block());
    System.out.println("late on a loop: " + late.map(tick -> isOnLoop()).block());
    undo.dispose();
  }

  private static boolean isOnLoop() {
    return Thread.currentThread().getName().contains("phaseloop");
  }
}
