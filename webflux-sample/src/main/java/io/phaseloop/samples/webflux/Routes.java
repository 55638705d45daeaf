package io.phaseloop.samples.webflux;

import static java.util.Objects.requireNonNull;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.server.ResponseStatusException;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

@RestController
final class Routes {
  record Reply(String message, String thread) {
    Reply(String message) {
      this(message, Thread.currentThread().getName());
    }
  }

  private final WebClient client;

  /** Shows how far a slow client has let its stream get. */
  final AtomicLong eventsMade = new AtomicLong();

  Routes(WebClient.Builder builder) {
    client = builder.build();
  }

  @GetMapping("/hello")
  Reply hello(@RequestParam(name = "name", defaultValue = "world") String name) {
    return new Reply("Hello, " + name);
  }

  /** The mistake that the stall table is there to find. */
  @GetMapping("/slow/{id}")
  Reply slow() throws InterruptedException {
    Thread.sleep(80);
    return new Reply("Everything else on this loop had to wait");
  }

  @GetMapping("/retry")
  Mono<Reply> retry(ServerHttpRequest request) {
    int port = requireNonNull(request.getLocalAddress()).getPort();
    AtomicInteger attempts = new AtomicInteger();
    return Mono.defer(
            () ->
                client
                    .get()
                    .uri(
                        "http://127.0.0.1:{port}/flaky?attempt={n}",
                        port,
                        attempts.incrementAndGet())
                    .retrieve()
                    .bodyToMono(Reply.class))
        .timeout(Duration.ofMillis(500))
        .retryWhen(Retry.backoff(5, Duration.ofMillis(20)))
        .map(reply -> new Reply(reply.message()));
  }

  /** Stands in for another service. */
  @GetMapping("/flaky")
  Mono<Reply> flaky(@RequestParam("attempt") int attempt) {
    return switch (attempt) {
      case 1 -> Mono.never();
      case 2 -> Mono.error(new ResponseStatusException(HttpStatus.SERVICE_UNAVAILABLE));
      default -> Mono.just(new Reply("Answered at attempt " + attempt));
    };
  }

  @GetMapping(path = "/events", produces = MediaType.TEXT_EVENT_STREAM_VALUE)
  Flux<Reply> events(
      @RequestParam(name = "count", defaultValue = "10") int count,
      @RequestParam(name = "millis", defaultValue = "500") long millis) {
    if (count < 0) {
      throw new ResponseStatusException(HttpStatus.BAD_REQUEST, "count must not be negative");
    }
    return Flux.range(1, count)
        .delayElements(Duration.ofMillis(millis))
        .doOnNext(number -> eventsMade.incrementAndGet())
        .map(number -> new Reply("Event " + number));
  }

  @PutMapping("/upload")
  Mono<Reply> upload(@RequestBody(required = false) Flux<DataBuffer> body)
      throws NoSuchAlgorithmException {
    MessageDigest digest = MessageDigest.getInstance("SHA-256");
    return body.reduce(0L, (bytes, buffer) -> bytes + consume(buffer, digest))
        .map(bytes -> bytes + " bytes, SHA-256 " + HexFormat.of().formatHex(digest.digest()))
        .map(Reply::new);
  }

  private static int consume(DataBuffer buffer, MessageDigest digest) {
    try (DataBuffer.ByteBufferIterator parts = buffer.readableByteBuffers()) {
      parts.forEachRemaining(digest::update);
      return buffer.readableByteCount();
    } finally {
      DataBufferUtils.release(buffer);
    }
  }
}
