package io.phaseloop.samples.docs;

import io.phaseloop.Loop;
import io.phaseloop.Promise;

/** Ticks run before promises' callbacks, and both before the next phase. */
public final class OrderExample {
  private OrderExample() {}

  public static void main(String[] args) {
    Loop.run(
        loop -> {
          loop.setImmediate(() -> System.out.println("immediate"));
          Promise.resolve("promise").thenAccept(System.out::println);
          loop.nextTick(() -> System.out.println("tick"));
        });
  }
}
