package io.phaseloop.samples.docs;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.phaseloop.Loop;
import io.phaseloop.TestLoop;
import io.phaseloop.net.Net;
import io.phaseloop.net.Server;
import io.phaseloop.net.Socket;
import io.phaseloop.reactor.LoopSchedulers;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

/** Timers, a Reactor pipeline and sockets on virtual time. */
public final class TestingExample {
  private TestingExample() {}

  public static void main(String[] args) {
    timers();
    longDelay();
    retries();
    sockets();
  }

  private static void timers() {
    try (TestLoop test = TestLoop.create()) {
      Loop loop = test.loop();
      loop.setInterval(() -> System.out.println("at " + test.elapsed()), Duration.ofMinutes(25));

      test.advance(Duration.ofHours(1));
    }
  }

  private static void longDelay() {
    try (TestLoop test = TestLoop.create()) {
      LoopSchedulers.install(test);
      test.await(Mono.delay(Duration.ofDays(1)));
    }
  }

  private static void retries() {
    AtomicInteger calls = new AtomicInteger();
    Mono<String> service =
        Mono.fromCallable(
            () -> {
              if (calls.incrementAndGet() <= 12) {
                throw new IOException("down");
              }
              return "up";
            });

    try (TestLoop test = TestLoop.create()) {
      LoopSchedulers.install(test); // RxJava: LoopRxSchedulers.install(test)

      Retry backoff = Retry.backoff(20, Duration.ofSeconds(1)).jitter(0);
      String answer = test.await(service.retryWhen(backoff));
      System.out.println(answer + " after " + test.elapsed());
    }
  }

  private static void sockets() {
    try (TestLoop test = TestLoop.create()) {
      Server server = Net.createServer(socket -> socket.pipeTo(socket));
      Socket client = Net.connect(test.await(server.listen(0, "127.0.0.1")));
      client.onData(chunk -> System.out.println(UTF_8.decode(chunk) + " at " + test.elapsed()));
      client.setTimeout(Duration.ofMinutes(2));
      client.onTimeout(() -> System.out.println("idle at " + test.elapsed()));
      test.loop().setTimeout(() -> client.write("echo"), Duration.ofMinutes(1));

      test.advance(Duration.ofHours(1));
    }
  }
}
