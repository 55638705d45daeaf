package io.phaseloop.internal.watch;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.phaseloop.Loop;
import io.phaseloop.http.Http;
import io.phaseloop.internal.engine.LoopCounters;
import io.phaseloop.internal.util.Nanos;
import io.phaseloop.internal.watch.StallLog.Cause;
import io.phaseloop.internal.watch.StallLog.Row;
import io.phaseloop.testing.LogCapture;
import io.phaseloop.testing.Loops;
import io.phaseloop.testing.VirtualClock;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The test's thread does the watchdog's looking, on a virtual clock. */
class StallSamplerTest {
  private static final String HERE = StallSamplerTest.class.getName();

  private final VirtualClock clock = new VirtualClock();
  private final AtomicLong collectionNanos = new AtomicLong();
  private volatile boolean getsCpu = true;
  private final Watchdog watchdog =
      new Watchdog(clock, pause -> collectionNanos.get(), own -> getsCpu ? cpuNanos() : 0);
  private final long originNanos = clock.getAsLong();
  private final Semaphore release = new Semaphore(0);
  private final Loop loop = Loop.builder().withoutWatchdog().start("api");
  private final Thread loopThread = Loops.ask(loop, Thread::currentThread);
  private volatile boolean spinning;

  @BeforeEach
  void watch() {
    watchdog.add(Loops.engine(loop), MILLISECONDS.toNanos(1000), MILLISECONDS.toNanos(20));
    settle();
  }

  @AfterEach
  void close() {
    spinning = false;
    release.release(1000);
    loop.close();
  }

  @Test
  void addsUpStallsByMethodAndTellsWaitingFromComputing() {
    waitIn(this::block, 80);
    waitIn(this::block, 50);
    computeFor(200);

    assertThat(rows())
        .extracting(
            Row::cause,
            Row::count,
            row -> millis(row.totalNanos()),
            row -> millis(row.longestNanos()))
        .containsExactly(
            tuple(Cause.COMPUTING, 1L, 200L, 200L), tuple(Cause.WAITING, 2L, 130L, 80L));
    assertThat(rows().get(0).method()).startsWith(HERE + ".spin(StallSamplerTest.java:");
    assertThat(rows().get(1).method()).startsWith(HERE + ".block(StallSamplerTest.java:");
    assertThat(rows().get(1).stack())
        .anyMatch(f -> f.getMethodName().equals("acquireUninterruptibly"));
  }

  @Test
  void theThresholdIsExact() {
    waitIn(this::block, 19);
    assertThat(rows()).isEmpty();
    waitIn(this::block, 21);
    assertThat(rows()).singleElement().extracting(row -> millis(row.totalNanos())).isEqualTo(21L);
  }

  @Test
  void aLoopThatIsMostlyAsleepIsLookedAtOncePerThresholdAndStillCaught() {
    Loops.ask(loop, Thread::currentThread);
    await(
        () ->
            LoopCounters.isAsleep(Loops.engine(loop))
                && loopThread.getState() == Thread.State.WAITING);
    assertThat(millis(watchdog.look())).isEqualTo(20);
    loop.execute(this::block);
    awaitBlocked();
    clock.advance(Duration.ofMillis(20));
    pass(2);
    release.release();
    settle();
    assertThat(rows()).singleElement().extracting(row -> millis(row.totalNanos())).isEqualTo(22L);
    assertThat(rows().get(0).method()).contains(".block(");
  }

  @Test
  void twoCulpritsInOneDrainAreTwoStalls() {
    loop.execute(
        () -> {
          loop.nextTick(this::block);
          loop.nextTick(this::spin);
        });
    awaitBlocked();
    pass(100);
    release.release();
    await(() -> spinning);
    pass(60);
    spinning = false;
    settle();
    assertThat(rows()).extracting(Row::cause).containsExactly(Cause.WAITING, Cause.COMPUTING);
    assertThat(millis(rows().get(0).totalNanos())).isBetween(90L, 110L);
    assertThat(millis(rows().get(0).totalNanos() + rows().get(1).totalNanos())).isEqualTo(160);
  }

  @ParameterizedTest
  @CsvSource({"290, GARBAGE_COLLECTION", "0, NO_CPU"})
  void aPauseOfTheJvmIsNoCallbacksFault(long collectionMillis, Cause cause) {
    collectionNanos.set(MILLISECONDS.toNanos(collectionMillis));
    loop.execute(this::block);
    awaitBlocked();
    watchdog.look();
    clock.advance(Duration.ofMillis(310));
    watchdog.look();
    release.release();
    settle();
    assertThat(rows())
        .extracting(Row::cause, Row::method, row -> millis(row.totalNanos()))
        .containsExactly(tuple(cause, null, 300L));
  }

  @Test
  void aThreadThatGetsNoCpuIsNotSaidToCompute() {
    getsCpu = false;
    computeFor(100);
    assertThat(rows())
        .extracting(Row::cause, Row::method)
        .containsExactly(tuple(Cause.NO_CPU, null));
  }

  @Test
  void stallsAreStillCountedWhenNoStackCanBeAfforded() {
    watchdog.budget().spend(MILLISECONDS.toNanos(5000));
    waitIn(this::block, 50);
    assertThat(rows())
        .extracting(Row::cause, Row::method)
        .containsExactly(tuple(Cause.WAITING, null));
    clock.advance(Duration.ofMinutes(2));
    waitIn(this::block, 60);
    assertThat(rows().get(0).method()).contains(".block(");
  }

  @Test
  void aFullTableDropsItsCheapestRow() {
    StackTraceElement[] stack = {};
    for (int i = 1; i <= 1000; i++) {
      String route = "GET /" + i;
      StackSample sample = new StackSample(new Culprit(0, stack, () -> route), stack, true);
      watchdog.log().add(Cause.WAITING, "api", sample, i == 1 ? 5000 : i);
    }
    assertThat(rows()).hasSize(StallLog.MOST_ROWS);
    assertThat(rows()).extracting(Row::route).startsWith("GET /1", "GET /1000");
  }

  @Test
  void tellsWhatHoldsALoopRightNow() {
    loop.execute(this::block);
    awaitBlocked();
    pass(500);
    Watchdog.Status status = watchdog.statuses().get(0);
    assertThat(millis(status.blockedNanos())).isEqualTo(490);
    assertThat(status.blockedBy()).contains(".block(");
    assertThat(status.maxDelayNanos()).isPositive();
    release.release();
    settle();
    assertThat(watchdog.statuses().get(0).blockedNanos()).isZero();
    assertThat(watchdog.statuses().get(0).maxDelayNanos()).isGreaterThan(status.maxDelayNanos());
    clock.advance(Duration.ofSeconds(61));
    assertThat(watchdog.statuses().get(0).maxDelayNanos()).isZero();
  }

  @Test
  void ourServersRouteFollowsTheHandlersWorkIntoTheTableAndTheWarning() throws IOException {
    try (LogCapture log = new LogCapture()) {
      serve(
          "/users/7?token=secret",
          1200,
          (request, response) -> {
            request.setRoute("/users/:id");
            loop.immediate().thenRun(this::block).thenRun(response::end);
          });
      assertThat(log.records().get(0).getMessage()).contains(") for GET /users/:id. Move");
    }
    assertThat(rows()).extracting(Row::route).containsExactly("GET /users/:id");
  }

  @Test
  void aHandlerThatHasAnsweredKeepsItsRouteButWhatOutlivesItDoesNot() throws IOException {
    serve(
        "/a/7?token=secret",
        60,
        (request, response) -> {
          response.end();
          block();
        });
    serve(
        "/b",
        50,
        (request, response) -> {
          response.end();
          loop.setTimeout(this::block, Duration.ZERO);
        });
    assertThat(rows()).extracting(Row::route).containsExactly("GET /a/*", null);
  }

  @ParameterizedTest
  @CsvSource({
    "/, GET /",
    "/api/v2/orders/42/items?key=secret, GET /api/v2/orders/*/items",
    "/a;jsessionid=secret#secret, GET /*",
    "http://ada:secret@host/users/ada@mail?x, GET /users/*",
    "http://host?secret, GET /",
    "/a/b/c/d/e/f/g/h, GET /a/b/c/d/e/f/**",
    "/<b>/%0a, GET /*/*"
  })
  void aPathKeepsOnlyItsPlainWords(String target, String route) {
    assertThat(Routes.ofTarget("GET", target)).isEqualTo(route);
  }

  private void serve(String target, int millis, Http.Handler handler) throws IOException {
    InetSocketAddress address =
        loop.call(() -> Http.createServer(handler).listen(0, "127.0.0.1")).join();
    try (Socket client = new Socket(address.getAddress(), address.getPort())) {
      client
          .getOutputStream()
          .write(("GET " + target + " HTTP/1.1\r\nHost: x\r\n\r\n").getBytes(US_ASCII));
      awaitBlocked();
      pass(millis);
      release.release();
      settle();
    }
  }

  private void block() {
    release.acquireUninterruptibly();
  }

  private void spin() {
    spinning = true;
    while (spinning) {
      Thread.onSpinWait();
    }
  }

  private void waitIn(Runnable callback, int millis) {
    loop.execute(callback);
    awaitBlocked();
    pass(millis);
    release.release();
    settle();
  }

  private void computeFor(int millis) {
    loop.execute(this::spin);
    await(() -> spinning);
    pass(millis);
    spinning = false;
    settle();
  }

  private void awaitBlocked() {
    await(() -> release.hasQueuedThreads() && loopThread.getState() == Thread.State.WAITING);
  }

  /** Looks whenever the watchdog would. */
  private void pass(int millis) {
    for (long left = MILLISECONDS.toNanos(millis); left > 0; ) {
      long step = Math.min(watchdog.look(), left);
      clock.advance(Duration.ofNanos(step));
      left -= step;
    }
  }

  private void settle() {
    Loops.turn(loop);
    await(() -> LoopCounters.isAsleep(Loops.engine(loop)) && watchdog.look() == Nanos.NEVER);
  }

  private long cpuNanos() {
    return clock.getAsLong() - originNanos;
  }

  private List<Row> rows() {
    return watchdog.log().rows();
  }

  private static long millis(long nanos) {
    return Math.round((double) nanos / 1e6);
  }

  private static void await(BooleanSupplier condition) {
    while (!condition.getAsBoolean()) {
      Thread.onSpinWait();
    }
  }
}
