package io.phaseloop;

import static io.phaseloop.testing.Loops.awaitParked;
import static io.phaseloop.testing.Loops.engine;
import static io.phaseloop.testing.Loops.runOnNewThread;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.phaseloop.internal.engine.Completion;
import io.phaseloop.testing.EachTransport;
import io.phaseloop.testing.Loopback;
import java.io.IOException;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** What keeps {@link Loop#run} from returning, and what does not. */
@SuppressWarnings("FutureReturnValueIgnored") // The trace shows what became of them.
class LivenessTest {
  private final List<String> trace = new CopyOnWriteArrayList<>();

  private void ran() {
    trace.add("ran");
  }

  /** Runs a loop on another thread, and once it sleeps, what its main function returned. */
  private void assertWaitsFor(Function<Loop, Runnable> main) {
    CompletableFuture<Thread> polling = new CompletableFuture<>();
    AtomicReference<Runnable> release = new AtomicReference<>();
    var run =
        runOnNewThread(
            "main",
            () ->
                Loop.run(
                    loop -> {
                      loop.onPrepare(() -> polling.complete(Thread.currentThread())).unref();
                      loop.onExit(code -> trace.add("exit"));
                      release.set(main.apply(loop));
                    }));
    CompletableFuture.anyOf(polling, run).join();
    assertThat(polling).isDone();
    awaitParked(polling.join());
    trace.add("released");
    release.get().run();
    run.join();
    assertThat(trace).startsWith("released").endsWith("exit");
  }

  @Test
  void emptyLoopEndsWithoutAnIteration() {
    Loop.run(
        loop -> {
          loop.onPrepare(this::ran).unref();
          loop.onIdle(this::ran).unref();
          loop.setImmediate(this::ran).unref();
          loop.setInterval(this::ran, ofMillis(1)).unref();
          Promise.withResolvers().promise().thenRun(this::ran).toCompletableFuture();
          AbortSignal.timeout(ofHours(1)).onAbort(reason -> ran());
        });
    assertThat(trace).isEmpty();
  }

  @Test
  void eachKindOfQueuedWorkKeepsItAliveOnItsOwn() {
    List<ThrowingConsumer<Loop>> kinds =
        List.of(
            loop -> loop.setTimeout(this::ran, ofMillis(2)),
            loop -> loop.setTimeout(this::ran, ofMillis(2)).unref().ref(),
            loop -> loop.setImmediate(this::ran),
            loop -> loop.setImmediate(this::ran).unref().ref(),
            loop -> loop.execute(this::ran),
            loop -> runOnNewThread("other", () -> loop.execute(this::ran)).join(),
            loop -> loop.asNetty().schedule(this::ran, 2, MILLISECONDS),
            loop ->
                runOnNewThread("other", () -> loop.asNetty().schedule(this::ran, 2, MILLISECONDS))
                    .join(),
            loop -> engine(loop).callbacks().addPending(this::ran),
            loop -> loop.onIdle(() -> {}).close(this::ran),
            loop -> loop.delay(ofMillis(2)).thenRun(this::ran),
            loop -> loop.immediate().thenRun(this::ran));
    for (int i = 0; i < kinds.size(); i++) {
      ThrowingConsumer<Loop> kind = kinds.get(i);
      Loop.run(kind);
      Loop.run(loop -> loop.setImmediate(() -> Promise.resolve(loop).thenAccept(kind)));
      assertThat(trace).as("kind %d", i).containsExactly("ran", "ran");
      trace.clear();
    }
  }

  @Test
  void waitsForATimerUntilAnotherThreadCancelsIt() {
    assertWaitsFor(loop -> loop.setTimeout(this::ran, ofHours(1))::cancel);
  }

  @Test
  void waitsForANettyTimerUntilAnotherThreadCancelsIt() {
    assertWaitsFor(
        loop -> {
          var timer = loop.asNetty().schedule(this::ran, Long.MAX_VALUE, DAYS);
          return () -> timer.cancel(false);
        });
  }

  @Test
  void waitsForAHookUntilItIsUnreferenced() {
    assertWaitsFor(
        loop -> {
          Hook hook = loop.onPrepare(() -> {}).unref().unref().ref();
          return () -> loop.execute(hook::unref);
        });
  }

  @Test
  void waitsForACompletionStage() {
    assertWaitsFor(
        loop -> {
          CompletableFuture<String> stage = new CompletableFuture<>();
          Promise.from(stage).thenAccept(value -> trace.add(value + " in " + loop.phase()));
          return () -> stage.complete("value");
        });
    assertThat(trace).containsExactly("released", "value in POLL", "exit");
  }

  @Test
  void waitsForAJobInFlight() {
    assertWaitsFor(
        loop -> {
          Completion job =
              new Completion() {
                @Override
                public void run() {
                  ran();
                }
              };
          engine(loop).jobs().begin(job);
          return () -> engine(loop).jobs().finish(job);
        });
    assertThat(trace).containsExactly("released", "ran", "exit");
  }

  @Test
  void closeFromAnotherThreadEndsTheWait() {
    assertWaitsFor(
        loop -> {
          loop.setTimeout(this::ran, ofHours(1));
          return loop::close;
        });
  }

  @EachTransport
  void waitsForEachOpenChannel(Transport transport) throws IOException {
    CompletableFuture<ChannelFuture> server = new CompletableFuture<>();
    var run =
        runOnNewThread(
            "main",
            () ->
                Loop.builder()
                    .transport(transport)
                    .run(loop -> server.complete(Loopback.listen(loop, Loopback::echo))));
    try (Socket client = Loopback.connect(server.join())) {
      assertThat(Loopback.exchange(client, 1)).isEqualTo(1);
      server.join().channel().close().syncUninterruptibly();
      assertThat(Loopback.exchange(client, 2)).isEqualTo(2);
      assertThat(run).isNotDone();
    }
    run.join();
  }

  @EachTransport
  void unreferencedChannelIsClosedAtTheEndAndNotWaitedFor(Transport transport) {
    Loop.builder()
        .transport(transport)
        .run(
            loop -> {
              Channel server = Loopback.listen(loop, connection -> {}).channel();
              engine(loop).poller().setReferenced(server, false);
              server.closeFuture().addListener(closed -> trace.add("closed"));
              loop.onExit(code -> trace.add("exit"));
            });
    assertThat(trace).containsExactly("exit", "closed");
  }

  @Test
  void taskFromBeforeExitRevivesTheLoop() {
    Loop.run(
        loop ->
            loop.onBeforeExit(
                () -> {
                  trace.add("beforeExit");
                  if (trace.size() == 1) {
                    runOnNewThread("other", () -> loop.execute(this::ran)).join();
                  }
                }));
    assertThat(trace).containsExactly("beforeExit", "ran", "beforeExit");
  }
}
