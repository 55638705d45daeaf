package io.phaseloop.internal.watch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.Transport;
import io.phaseloop.http.Http;
import io.phaseloop.internal.engine.LoopCounters;
import io.phaseloop.internal.util.Nanos;
import io.phaseloop.testing.EachTransport;
import io.phaseloop.testing.LogCapture;
import io.phaseloop.testing.Loopback;
import io.phaseloop.testing.Loops;
import io.phaseloop.testing.VirtualClock;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.logging.LogRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The test's thread does the watchdog's looking, on a virtual clock. */
class WatchdogTest {
  private static final String HERE = WatchdogTest.class.getName();
  private static final Duration LIMIT = Duration.ofMillis(200);
  private static final Duration PERIOD = LIMIT.dividedBy(10);

  private final VirtualClock clock = new VirtualClock();
  private final VirtualClock loopClock = new VirtualClock();
  private final AtomicLong collectionNanos = new AtomicLong();
  private final Watchdog watchdog =
      new Watchdog(clock, pause -> collectionNanos.get(), thread -> -1);
  private final LogCapture log = new LogCapture();
  private final Semaphore entered = new Semaphore(0);
  private final Semaphore release = new Semaphore(0);
  private final AtomicBoolean finish = new AtomicBoolean();
  private final AtomicLong rounds = new AtomicLong();
  private final List<Loop> loops = new ArrayList<>();

  @AfterEach
  void close() {
    finish.set(true);
    release.release(1000);
    loops.forEach(loop -> Loops.engine(loop).lifecycle().requestClose(0, 0));
    log.close();
  }

  @Test
  void warnsOnceWithLoopPhaseCallbackAndStackAndThenTellsTheLength() {
    Loop loop = watched();
    Loops.tell(loop, () -> loop.setTimeout(() -> slowCall(), Duration.ZERO));
    loopClock.advance(Duration.ofMillis(1));
    loop.execute(() -> {});
    while (!release.hasQueuedThreads()) {
      Thread.onSpinWait();
    }

    look(10);
    assertThat(messages()).isEmpty();
    look(40);
    assertThat(messages())
        .singleElement()
        .asString()
        .startsWith(
            "Loop \"api\" has been blocked for 200 ms in the timers phase by lambda in "
                + HERE
                + ".warnsOnceWithLoopPhaseCallbackAndStackAndThenTellsTheLength(WatchdogTest.java:");
    assertThat(log.records().get(0).getThrown().getStackTrace())
        .extracting(StackTraceElement::getMethodName)
        .containsSubsequence("acquireUninterruptibly", "slowCall")
        .doesNotContain("runDue");

    unblock(loop);
    look(50);
    assertThat(messages()).hasSize(2);
    assertThat(messages().get(1))
        .startsWith("Loop \"api\" runs again, after at least 1000 ms in lambda in " + HERE);
  }

  @EachTransport
  void findsASocketEventThatWokeTheLoop(Transport transport) throws IOException {
    Loop loop = watch(Loop.builder().withoutWatchdog().transport(transport).start("api"));
    try (Socket client =
        Loopback.connect(
            loop,
            (context, chunk) -> {
              chunk.release();
              slowCall();
            })) {
      await(() -> watchdog.look() == Nanos.NEVER);
      clock.advance(Duration.ofHours(1));
      client.getOutputStream().write(1);
      entered.acquireUninterruptibly();
      look(11);
    }
    assertThat(messages()).singleElement().asString().contains("200 ms in the poll phase");
  }

  @ParameterizedTest
  @ValueSource(strings = {"ticks", "microtasks"})
  void endlessTicksOrMicrotasksGetAWarningOfTheirOwn(String queue) {
    Loop loop = watched();
    AtomicBoolean timerRan = new AtomicBoolean();
    loop.execute(
        () -> {
          loop.setTimeout(() -> timerRan.set(true), Duration.ZERO);
          loopClock.advance(Duration.ofSeconds(1));
          new Requeue(loop, queue).run();
        });
    lookWhileRoundsGoOn(40);

    assertThat(messages())
        .singleElement()
        .asString()
        .contains("by " + queue + " that keep queueing more, among them " + HERE + "$Requeue");
    assertThat(timerRan).isFalse();
    finish.set(true);
    Loops.turn(loop);
    look(1);
    assertThat(messages()).last().asString().contains("runs again").endsWith("in " + queue);
  }

  @Test
  void anEndlessPromiseLoopIsNamedToo() {
    Loop loop = watched();
    loop.execute(
        () ->
            Promise.whileTrue(
                () -> rounds.incrementAndGet() > 0 && !finish.get(), Promise::resolve));
    lookWhileRoundsGoOn(20);
    assertThat(messages()).singleElement().asString().contains("microtasks", "lambda in " + HERE);
  }

  @Test
  void oneSlowTickIsASlowCallbackAndEndlessOnesAfterItAreToldToo() {
    Loop loop = watched();
    loop.execute(
        () -> {
          loop.nextTick(this::slowCall);
          loop.nextTick(new Requeue(loop, "ticks"));
        });
    entered.acquireUninterruptibly();
    look(20);
    release.release();
    lookWhileRoundsGoOn(20);

    assertThat(messages()).hasSize(3);
    assertThat(messages().get(0)).contains("by " + HERE + ".slowCall(");
    assertThat(messages().get(1)).contains("runs again");
    assertThat(messages().get(2)).contains("by ticks");
  }

  @Test
  void ticksThatEachTakeAWhileAreNotTakenForOne() {
    Loop loop = watched();
    loop.execute(
        () -> {
          for (int i = 0; i < 20; i++) {
            loop.nextTick(this::slowCall);
          }
        });
    for (int i = 0; i < 20; i++) {
      entered.acquireUninterruptibly();
      look(2);
      release.release();
    }
    assertThat(messages()).singleElement().asString().contains("by ticks", HERE + ".slowCall(");
  }

  @Test
  void namesAnHttpHandler() throws IOException {
    try (Socket client = slowHttpServer()) {
      request(client, 1);
      entered.acquireUninterruptibly();
      look(15);
    }
    assertThat(messages())
        .singleElement()
        .asString()
        .contains("poll phase by lambda in " + HERE + ".slowHttpServer(WatchdogTest.java:");
  }

  @Test
  void pipelinedRequestsAreNotTakenForEndlessTicks() throws IOException {
    try (Socket client = slowHttpServer()) {
      request(client, 20);
      for (int i = 0; i < 20; i++) {
        entered.acquireUninterruptibly();
        look(2);
        release.release();
      }
    }
    assertThat(messages().get(0)).contains("by I/O steps", "pipelined", HERE + ".slowHttpServer(");
  }

  @Test
  void looksAgainWhenAPipelineIsCaughtBetweenTwoOfItsFunctions() {
    CompletableFuture<Loop> started = new CompletableFuture<>();
    Runnable program =
        () ->
            Loop.builder()
                .withoutWatchdog()
                .run(
                    loop -> {
                      loop.setTimeout(() -> {}, Duration.ofHours(1));
                      started.complete(loop);
                    });
    new Thread(program) {
      private boolean looked;

      @Override
      public StackTraceElement[] getStackTrace() {
        boolean whole = looked;
        looked = true;
        return Arrays.stream(super.getStackTrace())
            .filter(frame -> whole || !frame.getClassName().startsWith(HERE))
            .toArray(StackTraceElement[]::new);
      }
    }.start();
    block(watch(started.join()), 15);
    assertThat(messages()).singleElement().asString().contains("by " + HERE + ".slowCall(");
  }

  @Test
  void aLoopThatIsBusyWithShortCallbacksIsNotBlocked() {
    Loop loop = watched();
    // Behind quick ones, which make the loop take tasks in long strides.
    loop.execute(
        () -> {
          for (int i = 0; i < 305; i++) {
            loop.execute(i < 300 ? () -> {} : this::slowCall);
          }
        });
    for (int i = 0; i < 5; i++) {
      entered.acquireUninterruptibly();
      look(9);
      release.release();
    }
    assertThat(messages()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "1900, a garbage collection",
    "3, the process was suspended or got no CPU",
    "-1, 'a garbage collection, or the process was suspended'"
  })
  void aPauseOfTheJvmBlamesNoCallback(long collectionMillis, String cause) {
    Loop loop = watched();
    block(loop, 3);
    collectionNanos.set(collectionMillis * 1_000_000);
    clock.advance(Duration.ofSeconds(2));
    look(3);
    unblock(loop);
    look(20);
    assertThat(messages())
        .containsExactly(
            "All loops stood still for 2000 ms, and no callback is to blame: " + cause);
  }

  @Test
  void aJumpOfTheLoopsOwnClockIsNoStall() {
    Loop loop = watched();
    block(loop, 2);
    loopClock.advance(Duration.ofHours(1));
    look(2);
    assertThat(messages()).isEmpty();
  }

  @Test
  void sleepsForGoodWhileItsLoopsDo() {
    Loop loop = watched();
    Loops.tell(loop, () -> loop.setTimeout(() -> {}, Duration.ofHours(1)));
    await(() -> LoopCounters.isAsleep(Loops.engine(loop)) && watchdog.look() == Nanos.NEVER);
    clock.advance(Duration.ofDays(1));
    Loops.turn(loop);
    assertThat(watchdog.look()).isEqualTo(PERIOD.toNanos());
    assertThat(messages()).isEmpty();
  }

  @Test
  void holdsNoClosedLoopEvenBeforeItsNextLook() {
    Loop loop = watched();
    block(loop, 20);
    release.release();
    loop.close();
    List<WeakReference<Loop>> closed = List.of(new WeakReference<>(loop));
    loop = null;
    loops.clear();
    await(() -> Loops.survivors(closed, watchdog) == 0);
    look(1);
    assertThat(messages()).last().asString().contains("runs again");
  }

  @Test
  void aCulpritThatKeepsComingBackIsReportedEverLessOften() {
    Loop loop = watched();
    for (int minute = 0; minute < 20; minute++) {
      for (int stall = 0; stall < 6; stall++) {
        block(loop, 500);
        unblock(loop);
      }
    }
    look(1);
    // Three at once, then after one, two, four and eight minutes.
    assertThat(messages()).filteredOn(text -> text.contains("blocked for")).hasSize(7);
    assertThat(messages()).filteredOn(text -> text.contains("runs again")).hasSize(7);
    assertThat(messages().get(6)).endsWith("(warnings left out before this one: 5)");
  }

  @Test
  void aKnownCulpritDoesNotSilenceItsNeighbour() {
    Loop loop = watched();
    @SuppressWarnings("UnnecessaryLambda") // A method reference has no frame of its own.
    Runnable known = () -> slowCall();
    for (Runnable callback : List.of(known, known, known, known, () -> slowCall())) {
      loop.execute(callback);
      entered.acquireUninterruptibly();
      look(11);
      unblock(loop);
    }
    assertThat(messages()).filteredOn(text -> text.contains("blocked for")).hasSize(4);
  }

  @Test
  void manyCulpritsShareTenWarningsAMinute() {
    WarningRateLimit rateLimit = new WarningRateLimit();
    List<Integer> allowed = new ArrayList<>();
    for (int second = 0; second < 62; second++) {
      if (rateLimit.allows("culprit " + second, Duration.ofSeconds(second).toNanos())) {
        allowed.add(second);
      }
    }
    assertThat(allowed).containsExactly(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 60, 61);
  }

  @Test
  void aComputationOnASharedLoopIsReportedOnlyOnceWorkWaitsBehindIt() {
    Loop loop = watch(Loop.builder().withoutWatchdog().daemon(true).start("shared"));
    Loops.engine(loop).lifecycle().setPinned(true);
    loop.execute(
        () -> {
          entered.release();
          await(finish::get);
        });
    entered.acquireUninterruptibly();
    look(100);
    assertThat(messages()).isEmpty();
    loop.execute(() -> {});
    look(1);
    assertThat(messages()).singleElement().asString().contains("blocked for 2000 ms");
  }

  @Test
  void refusesALimitBelowAMillisecond() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Loop.builder().stallLimit(Duration.ofNanos(1)))
        .withMessageContaining("at least 1 ms");
  }

  private final class Requeue implements Runnable {
    private final Loop loop;
    private final String queue;

    Requeue(Loop loop, String queue) {
      this.loop = loop;
      this.queue = queue;
    }

    @Override
    public void run() {
      rounds.incrementAndGet();
      if (finish.get()) {
        return;
      }
      if (queue.equals("ticks")) {
        loop.nextTick(this);
      } else {
        loop.queueMicrotask(this);
      }
    }
  }

  private void slowCall() {
    entered.release();
    release.acquireUninterruptibly();
  }

  private Socket slowHttpServer() throws IOException {
    Loop loop = watched();
    Http.Handler handler =
        (request, response) -> {
          slowCall();
          response.end();
        };
    InetSocketAddress address =
        loop.call(() -> Http.createServer(handler).listen(0, "127.0.0.1")).join();
    return new Socket(address.getAddress(), address.getPort());
  }

  private static void request(Socket client, int times) throws IOException {
    String request = "GET / HTTP/1.1\r\nHost: x\r\n\r\n";
    client.getOutputStream().write(request.repeat(times).getBytes(StandardCharsets.US_ASCII));
  }

  private Loop watched() {
    return watch(Loop.builder().withoutWatchdog().clock(loopClock).start("api"));
  }

  private Loop watch(Loop loop) {
    loops.add(loop);
    watchdog.add(Loops.engine(loop), LIMIT.toNanos(), Nanos.NEVER);
    Loops.turn(loop);
    return loop;
  }

  private void block(Loop loop, int looks) {
    loop.execute(this::slowCall);
    entered.acquireUninterruptibly();
    look(looks);
  }

  private void unblock(Loop loop) {
    release.release();
    Loops.turn(loop);
  }

  private void look(int times) {
    for (int i = 0; i < times; i++) {
      watchdog.look();
      clock.advance(PERIOD);
    }
  }

  private void lookWhileRoundsGoOn(int times) {
    for (int i = 0; i < times; i++) {
      long before = rounds.get();
      await(() -> rounds.get() > before + 2000);
      look(1);
    }
  }

  private static void await(BooleanSupplier condition) {
    while (!condition.getAsBoolean()) {
      Thread.onSpinWait();
    }
  }

  private List<String> messages() {
    return log.records().stream().map(LogRecord::getMessage).toList();
  }
}
