package io.phaseloop;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.stream.Collectors.joining;

import io.netty.util.concurrent.Future;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.LoopThreads;
import io.phaseloop.internal.stepping.Stepper;
import io.phaseloop.internal.stepping.Stepper.End;
import io.phaseloop.internal.stepping.Stepper.Goal;
import io.phaseloop.internal.util.Nanos;
import io.phaseloop.internal.util.Scope;
import io.phaseloop.internal.util.Throwables;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;

/**
 * A loop on virtual time, for tests. From {@link #create()} to {@link #close()} the test's thread
 * is the loop's thread: the test may call anything that a callback may, and must not block on the
 * loop. Callbacks run only inside the methods here, in the order of a real loop.
 *
 * <pre>{@code
 * try (TestLoop test = TestLoop.create()) {
 *   Loop loop = test.loop();
 *   loop.setInterval(() -> System.out.println("at " + test.elapsed()), Duration.ofMinutes(25));
 *
 *   test.advance(Duration.ofHours(1));
 * }
 * }</pre>
 *
 * <p>Work takes no virtual time. The clock stands still while a pool job, a child or a worker is
 * running, or bytes are on their way between sockets; only {@link #advanceNow} does not wait.
 *
 * <p>An exception or rejection that nobody handles stops the clock, and is thrown by the method
 * that is running; a checked one is the cause of a {@link
 * java.util.concurrent.CompletionException}. The loop can be used again afterwards. A call that
 * cannot end throws {@link IllegalStateException}, which lists what the loop was waiting for.
 *
 * <p>Any thread may call {@link #loop()}, {@link #elapsed()} and {@link #clock()}, and any but
 * another loop's {@link #close()}.
 */
public final class TestLoop implements AutoCloseable {
  private static final int MOST_REASONS_SHOWN = 20;
  private static final Set<TestLoop> OPEN = ConcurrentHashMap.newKeySet();

  private final Thread owner = Thread.currentThread();
  private final Throwable origin = new Throwable("The TestLoop was created here");

  /** Held while callbacks may run, so that another thread can close the loop between calls. */
  private final ReentrantLock running = new ReentrantLock();

  private final Loop loop;
  private final Engine engine;
  private final Stepper stepper;
  private final Runnable restoreLibraries;
  private volatile long patienceNanos = Duration.ofSeconds(10).toNanos();

  private TestLoop(LoopBuilder options) {
    loop = new Loop(Thread.currentThread().getName(), false, options, this::nowNanos, null);
    engine = loop.engine();
    stepper = new Stepper(engine);
    restoreLibraries = LoopThreads.divertErrors();
    stepper.begin(loop.asNetty());
  }

  /**
   * Makes this thread a loop whose clock reads zero.
   *
   * @throws IllegalStateException if the thread is a loop already, or an earlier test has left its
   *     loop open. That one is closed first, so the next call succeeds
   */
  public static TestLoop create() {
    return create(Loop.builder());
  }

  /** {@link #create()} with these options, all but their clock. */
  public static TestLoop create(LoopBuilder options) {
    requireNonNull(options, "options must not be null");
    Thread thread = Thread.currentThread();
    OPEN.stream()
        .filter(open -> open.owner == thread && !open.running.isHeldByCurrentThread())
        .forEach(TestLoop::closeForgotten);
    if (Engine.current() != null) {
      throw new IllegalStateException(
          "Thread \"%s\" is running a loop already. Make no TestLoop inside Loop.run or a callback"
              .formatted(thread.getName()));
    }
    OPEN.stream().filter(open -> !open.owner.isAlive()).forEach(TestLoop::closeForgotten);
    TestLoop test = new TestLoop(options);
    OPEN.add(test);
    return test;
  }

  /** Left open, it would keep its thread and the shared schedulers from every later test. */
  private void closeForgotten() {
    IllegalStateException forgotten =
        new IllegalStateException(
            "An earlier TestLoop was never closed, and has been now. Close each TestLoop before"
                + " making the next, as try-with-resources does",
            origin);
    try {
      close();
    } catch (RuntimeException | Error unseen) {
      forgotten.addSuppressed(unseen);
    }
    throw forgotten;
  }

  /** The loop, which is also {@link Loop#current()}. */
  public Loop loop() {
    return loop;
  }

  /** The virtual time since the loop was made. */
  public Duration elapsed() {
    return Duration.ofNanos(nowNanos());
  }

  /** The virtual time as a date in UTC. Like the schedulers' {@code now}, it starts in 1970. */
  public Clock clock() {
    InstantSource source = () -> Instant.EPOCH.plus(elapsed());
    return source.withZone(ZoneOffset.UTC);
  }

  /**
   * Sets how much real time one call may take before it gives up. By default, 10 seconds. Zero is
   * no limit.
   */
  public TestLoop patience(Duration realTime) {
    engine.checkThread("TestLoop.patience");
    long nanos = checkedNanos(realTime, "patience");
    patienceNanos = nanos == 0 ? Nanos.NEVER : nanos;
    return this;
  }

  /**
   * Sets how long, in real time, a socket must have been silent before the clock moves on. By
   * default, 100 ms. It applies where the loop cannot count the bytes at both ends, so make it
   * longer than a peer on another thread or in another process takes to answer.
   */
  public TestLoop quietPeriod(Duration realTime) {
    engine.checkThread("TestLoop.quietPeriod");
    stepper.traffic().setQuietNanos(checkedNanos(realTime, "quietPeriod"));
    return this;
  }

  /**
   * Moves the clock forward, and runs each timer that falls due at its own instant, those set on
   * the way included. With zero, it runs all that can happen now.
   */
  public void advance(Duration time) {
    advance("advance", time, true);
  }

  /**
   * Like {@link #advance}, without waiting for jobs, children, workers or sockets: the way to test
   * a timeout on work that is stuck.
   */
  public void advanceNow(Duration time) {
    advance("advanceNow", time, false);
  }

  /** Jumps from timer to timer until nothing keeps the loop alive, where {@link Loop#run} ends. */
  public void runUntilIdle() {
    run("runUntilIdle", new Goal(Nanos.NEVER, true, () -> !stepper.isKeptAlive(), false));
  }

  /**
   * Jumps from timer to timer until the promise settles. Returns its value or throws its reason.
   */
  public <T extends @Nullable Object> T await(Promise<T> promise) {
    checkMayRun("await");
    Promise.checkOwn(engine, requireNonNull(promise, "promise must not be null"));
    return await(Awaited.of(promise), false);
  }

  /** {@link #await(Promise)} for a stage, such as RxJava's {@code toCompletionStage()}. */
  public <T extends @Nullable Object> T await(CompletionStage<T> stage) {
    checkMayRun("await");
    return await(Awaited.of(requireNonNull(stage, "stage must not be null")), true);
  }

  /** {@link #await(Promise)} for one of Netty's futures, in place of {@code sync()}. */
  public <T extends @Nullable Object> T await(Future<T> future) {
    checkMayRun("await");
    return await(Awaited.of(requireNonNull(future, "future must not be null")), true);
  }

  /** {@link #awaitAll} for a {@code Mono}: returns the last element, or null with none. */
  public <T> @Nullable T await(Publisher<T> publisher) {
    List<T> elements = awaitAll(publisher);
    return elements.isEmpty() ? null : elements.get(elements.size() - 1);
  }

  /**
   * Subscribes, and jumps from timer to timer until the publisher ends. Returns its elements or
   * throws its error. If the call fails for another reason, the subscription is cancelled.
   */
  public <T> List<T> awaitAll(Publisher<T> publisher) {
    checkMayRun("await");
    return await(Awaited.of(requireNonNull(publisher, "publisher must not be null")), true);
  }

  /**
   * Closes the loop as {@link Loop#close()} does, gives the thread back, and throws an error that
   * the test has not seen yet. It does nothing the second time. Another thread may close it once
   * the test is over or has timed out, which ends a call that is still running.
   */
  @Override
  public void close() {
    if (loop.isClosed()) {
      return;
    }
    if (Engine.current() != null) {
      checkMayRun("close");
    } else {
      loop.requestClose();
    }
    takeTurn();
    try {
      finish();
    } finally {
      running.unlock();
    }
    throwFailure();
  }

  private void takeTurn() {
    try {
      if (running.tryLock() || running.tryLock(patienceNanos, NANOSECONDS)) {
        return;
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    throw new IllegalStateException(
        "%s cannot close yet: thread \"%s\" is still in one of its callbacks"
            .formatted(this, owner.getName()));
  }

  @Override
  public String toString() {
    return "TestLoop[" + loop.name() + " at " + Nanos.inWords(nowNanos()) + "]";
  }

  /** The engine takes its first reading before there is a stepper. */
  private long nowNanos() {
    return stepper == null ? 0 : stepper.time().now(NANOSECONDS);
  }

  private void advance(String operation, Duration time, boolean waitsForWork) {
    long untilNanos = Nanos.after(nowNanos(), checkedNanos(time, operation));
    if (untilNanos == Nanos.NEVER) {
      throw new IllegalArgumentException(
          "The clock ends after 292 years, so it cannot move by %s. Use runUntilIdle()"
              .formatted(time));
    }
    run(operation, new Goal(untilNanos, waitsForWork, () -> false, false));
  }

  private <T extends @Nullable Object> T await(Awaited<T> awaited, boolean openToOthers) {
    try {
      run("await", new Goal(Nanos.NEVER, true, awaited::isOver, openToOthers));
      return awaited.result();
    } finally {
      awaited.giveUp();
    }
  }

  private void run(String operation, Goal goal) {
    checkMayRun(operation);
    End end;
    running.lock();
    Scope outer = Scope.enter(null);
    try {
      engine.checkThread("TestLoop." + operation); // Another thread may just have closed it.
      end = stepper.run(goal, patienceNanos);
      if (engine.lifecycle().isClosing()) {
        finish();
      }
    } finally {
      Scope.enter(outer);
      running.unlock();
    }
    throwFailure();
    if (end != End.STOPPED) {
      throw new IllegalStateException(
          "%s cannot end: %s. The clock reads %s%s"
              .formatted(operation, explain(end), Nanos.inWords(nowNanos()), reasons()));
    }
  }

  private void finish() {
    if (!OPEN.remove(this)) {
      return;
    }
    Scope outer = Scope.enter(null);
    try {
      stepper.finish(loop.asNetty(), patienceNanos);
    } finally {
      Scope.enter(outer);
      restoreLibraries.run();
    }
  }

  private void checkMayRun(String operation) {
    engine.checkThread("TestLoop." + operation);
    if (running.isHeldByCurrentThread() || engine.drain().asyncFunctions().running() != null) {
      throw new IllegalStateException(
          "TestLoop.%s was called from one of the loop's callbacks. Call it from the test itself"
              .formatted(operation));
    }
  }

  private void throwFailure() {
    Throwable failure = stepper.time().takeFailure();
    if (failure != null) {
      throw Throwables.unchecked(failure);
    }
  }

  private String explain(End end) {
    String patience = Nanos.inWords(patienceNanos) + " of real time (see patience)";
    return switch (end) {
      case STOPPED, NOTHING_LEFT ->
          "nothing is left that could settle the promise. To wait for another thread, use"
              + " Promise.from(CompletionStage)";
      case ENDLESS_TIMERS ->
          "timers kept coming for %d jumps. Cancel the interval, or use advance"
              .formatted(Stepper.MOST_JUMPS);
      case NEVER_IDLE ->
          "callbacks kept coming for %s. Look for an interval, or for an immediate or a task that"
                  .formatted(patience)
              + " queues itself again";
      case WAITED_IN_VAIN ->
          "it was still waiting after "
              + patience
              + ". The clock stands still for a pool job, a child or a worker; advanceNow moves it"
              + " regardless";
    };
  }

  private String reasons() {
    List<KeepAlive> reasons = Liveness.list(engine);
    if (reasons.isEmpty()) {
      return ", and nothing keeps the loop alive" + Liveness.stuckFunctions(engine);
    }
    int more = reasons.size() - MOST_REASONS_SHOWN;
    return reasons.stream()
        .limit(MOST_REASONS_SHOWN)
        .map(reason -> "\n  " + reason)
        .collect(
            joining(
                "", ", and the loop is kept alive by:", more > 0 ? "\n  " + more + " more" : ""));
  }

  private static long checkedNanos(Duration time, String operation) {
    if (requireNonNull(time, "time must not be null").isNegative()) {
      throw new IllegalArgumentException(operation + " needs a time of zero or more, not " + time);
    }
    return Nanos.of(time);
  }
}
