package io.phaseloop.samples.docs;

import io.phaseloop.Loop;
import io.phaseloop.net.Net;
import java.time.Duration;

/** Asks a loop why it has not ended. */
public final class KeptAliveExample {
  private KeptAliveExample() {}

  public static void main(String[] args) {
    try (Loop loop = Loop.builder().debug(true).start("api")) {
      loop.execute(() -> loop.setTimeout(() -> System.out.println("expired"), Duration.ofHours(1)));
      loop.call(() -> Net.createServer().listen(0, "127.0.0.1")).join();

      loop.keptAliveBy().join().forEach(System.out::println);
    }
  }
}
