package io.phaseloop.faults;

import static io.phaseloop.testing.Loops.tell;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.phaseloop.AbortController;
import io.phaseloop.AbortSignal;
import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.Promise;
import io.phaseloop.Transport;
import io.phaseloop.crypto.Crypto;
import io.phaseloop.fs.Fs;
import io.phaseloop.fs.ReadOptions;
import io.phaseloop.internal.util.Throwables;
import io.phaseloop.process.Worker;
import io.phaseloop.stream.HighWaterMark;
import io.phaseloop.stream.Publishers;
import io.phaseloop.stream.TransformStream;
import io.phaseloop.stream.WritableStream;
import io.phaseloop.testing.Leaks;
import io.phaseloop.testing.Loopback;
import io.phaseloop.testing.Loops;
import io.phaseloop.zlib.Zlib;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;

/** Loops that end with work under way, and very many loops. */
@Timeout(150) // Leaks.check runs each of these long scenarios at least five times.
@SuppressWarnings("CheckReturnValue") // Some cases drop a promise on purpose.
class ShutdownTest {
  private Path file;

  @BeforeEach
  void createFile(@TempDir Path directory) throws IOException {
    byte[] noise = new byte[100_000];
    new Random(1).nextBytes(noise);
    file = Files.write(directory.resolve("file"), noise);
  }

  @Test
  void closingInTheMiddleOfTrafficEndsEveryOperationOnce() throws Exception {
    Random random = new Random(20);
    Leaks.check(
        () -> {
          for (int round = 0; round < 40; round++) {
            closeAfter(1 + random.nextInt(1 << random.nextInt(9)), round);
          }
        });
  }

  /** The loop closes itself at one of its events, while this thread is still sending it work. */
  private void closeAfter(int events, int round) throws Exception {
    List<Throwable> uncaught = new CopyOnWriteArrayList<>();
    List<Future<?>> operations = new ArrayList<>();
    List<Reader> readers = new ArrayList<>();
    AtomicInteger left = new AtomicInteger(events);
    try (Loop loop = Leaks.builder().errorHandler(uncaught::add).start("busy")) {
      Runnable event =
          () -> {
            if (left.decrementAndGet() == 0) {
              Loop.current().close();
            }
          };
      tell(loop, () -> loop.setInterval(event, ofMillis(1)));
      try {
        for (int i = 0; i < 6; i++) {
          Path copy = file.resolveSibling(round + "-" + i);
          operations.add(loop.asNetty().schedule(event, i, MILLISECONDS));
          operations.add(loop.call(() -> loop.delay(ofHours(1))));
          operations.add(
              loop.call(
                  () ->
                      Promise.whileTrue(
                          () -> true, () -> loop.pool().cpu().run(() -> {}).thenRun(event::run))));
          operations.add(
              loop.call(
                  () ->
                      Fs.withFile(
                          file,
                          handle ->
                              Promise.whileTrue(
                                  () -> true, () -> handle.read(0, 99).thenRun(event::run)))));
          operations.add(
              loop.call(
                  () ->
                      Fs.createReadStream(file)
                          .pipeThrough(Zlib.createGzip())
                          .pipeThrough(Zlib.createGunzip())
                          .pipeThrough(Crypto.createHash("sha256"))
                          .pipeTo(Fs.createWriteStream(copy))));
          readers.add(new Reader(event));
          Publishers.defer(
                  loop, () -> Fs.createReadStream(file, ReadOptions.defaults().highWaterMark(99)))
              .subscribe(readers.get(i));
        }
        operations.add(loop.call(() -> Worker.start("echo", port -> port.pipeTo(port)).toList()));
      } catch (RejectedExecutionException closed) {
        assertThat(left).hasValueLessThanOrEqualTo(0);
      }
      loop.asNetty().terminationFuture().get(20, SECONDS);
    }

    assertThat(operations).as("after %d events", events).allMatch(Future::isDone);
    assertThat(readers).as("after %d events", events).allMatch(reader -> reader.endings.get() == 1);
    assertThat(uncaught).as("after %d events", events).isEmpty();
  }

  static Stream<Arguments> callbacksOfTheEnd() {
    return Stream.of(
        atEnd("onExit", (loop, callback) -> loop.onExit(code -> callback.run())),
        atEnd(
            "a future's dependent",
            (loop, callback) ->
                assertThat(
                        loop.delay(ofHours(1))
                            .toCompletableFuture()
                            .whenComplete((none, error) -> callback.run()))
                    .isNotDone()),
        atEnd(
            "onError of a subscriber",
            (loop, callback) -> idle(loop).subscribe(new Reader(callback))),
        atEnd(
            "onError of a subscriber on its way",
            (loop, callback) ->
                Loops.runOnNewThread("subscriber", () -> idle(loop).subscribe(new Reader(callback)))
                    .join()),
        atEnd(
            "cancel of a publisher",
            (loop, callback) ->
                WritableStream.of(chunk -> {})
                    .pipeFrom(subscriber -> subscriber.onSubscribe(new Cancellation(callback)))
                    .catchError(error -> null)),
        atEnd(
            "cancel of a publisher on another thread",
            (loop, callback) -> {
              WritableStream<Object> sink = WritableStream.of(chunk -> {});
              sink.onError(error -> {});
              Subscriber<Object> subscriber = sink.toSubscriber();
              Loops.runOnNewThread(
                      "publisher", () -> subscriber.onSubscribe(new Cancellation(callback)))
                  .join();
            }));
  }

  private static Arguments atEnd(String name, BiConsumer<Loop, Runnable> place) {
    return argumentSet(name, place);
  }

  private static Publisher<Object> idle(Loop loop) {
    return Publishers.defer(loop, () -> TransformStream.passThrough(HighWaterMark.objects()));
  }

  @ParameterizedTest
  @MethodSource("callbacksOfTheEnd")
  void aThrowWhileTheLoopEndsStopsNoOtherCleanUp(BiConsumer<Loop, Runnable> place)
      throws Exception {
    Leaks.check(
        () -> {
          RuntimeException first = new IllegalStateException("the first failure");
          endWith(place, loop -> Throwables.rethrow(first), first);
          endWith(place, Loop::close, null);
        });
  }

  private void endWith(BiConsumer<Loop, Runnable> place, Consumer<Loop> ending, Throwable cause) {
    AtomicInteger calls = new AtomicInteger();
    List<Future<?>> others = new ArrayList<>();
    Runnable failing =
        () -> {
          calls.incrementAndGet();
          Thread.currentThread().interrupt();
          throw new ArithmeticException("from the callback");
        };

    Throwable thrown =
        catchThrowable(
            () ->
                Leaks.builder()
                    .run(
                        loop ->
                            Fs.open(file)
                                .thenAccept(
                                    handle -> {
                                      assertThat(Loopback.listen(loop, connection -> {}).cause())
                                          .isNull();
                                      loop.setImmediate(
                                          () -> {
                                            place.accept(loop, failing);
                                            others.add(
                                                loop.call(
                                                    () ->
                                                        loop.delay(ofHours(1))
                                                            .thenCompose(late -> handle.close())));
                                            others.add(loop.asNetty().schedule(() -> {}, 1, HOURS));
                                            ending.accept(loop);
                                          });
                                    })));
    Thread.interrupted(); // Loop.run gives it back.

    assertThat(calls).hasValue(1);
    assertThat(others).hasSize(2).allMatch(Future::isDone);
    if (cause != null) {
      assertThat(thrown).isSameAs(cause);
    }
  }

  @Test
  void tenThousandLoopsLeaveNothingBehind() throws Exception {
    List<WeakReference<Loop>> ended = new ArrayList<>();
    List<Transport> transports = Loopback.transports();
    AbortSignal shared = new AbortController().signal();

    Leaks.check(
        () -> {
          for (int i = 0; i < 20; i++) {
            Transport transport = transports.get(i % transports.size());
            // The check runs this at least five times.
            try (LoopGroup group = Loop.builder().transport(transport).startGroup("brief", 100)) {
              for (Loop loop : group.loops()) {
                loop.execute(() -> loop.delay(ofHours(1), shared));
                ended.add(new WeakReference<>(loop));
              }
              try (java.net.Socket client =
                  Loopback.connect(Loopback.listen(group.next(), Loopback::echo))) {
                assertThat(Loopback.exchange(client, i)).isEqualTo(i);
              }
            }
          }
        });

    assertThat(ended).hasSizeGreaterThanOrEqualTo(10_000);
    // The watchdog lets go at its next look, and Netty's own caches may hold the latest few.
    assertThat(
            LongStream.generate(() -> Loops.survivors(ended, shared))
                .limit(50)
                .anyMatch(left -> left < 10))
        .as("the loops are collected")
        .isTrue();
  }

  private record Cancellation(Runnable callback) implements Subscription {
    @Override
    public void request(long n) {}

    @Override
    public void cancel() {
      callback.run();
    }
  }

  /** Takes everything, and calls back for each element and for an error. */
  private static final class Reader implements Subscriber<Object> {
    final AtomicInteger endings = new AtomicInteger();
    private final Runnable callback;

    Reader(Runnable callback) {
      this.callback = callback;
    }

    @Override
    public void onSubscribe(Subscription subscription) {
      subscription.request(Long.MAX_VALUE);
    }

    @Override
    public void onNext(Object chunk) {
      callback.run();
    }

    @Override
    public void onError(Throwable error) {
      endings.incrementAndGet();
      callback.run();
    }

    @Override
    public void onComplete() {
      endings.incrementAndGet();
    }
  }
}
