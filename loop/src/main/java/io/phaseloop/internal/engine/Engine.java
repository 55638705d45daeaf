package io.phaseloop.internal.engine;

import io.netty.util.concurrent.ThreadAwareExecutor;
import io.phaseloop.internal.handoff.Doorbell;
import io.phaseloop.internal.handoff.InboxGate;
import io.phaseloop.internal.handoff.LoopTask;
import io.phaseloop.internal.io.IdleChannels;
import io.phaseloop.internal.io.IoDriver;
import io.phaseloop.internal.io.Poller;
import io.phaseloop.internal.probe.Probes;
import io.phaseloop.internal.probe.Stage;
import io.phaseloop.internal.timer.TimerHost;
import io.phaseloop.internal.timer.TimerNode;
import io.phaseloop.internal.timer.Timers;
import io.phaseloop.internal.util.Scope;
import io.phaseloop.internal.util.Throwables;
import java.util.Objects;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One event loop: its parts, its thread, and the order of an iteration. Any thread may ask which
 * thread it is on and submit tasks; each part says what else is safe.
 */
public final class Engine implements ThreadAwareExecutor, TimerHost {
  /** libuv's limit on rounds of pending callbacks after poll, lest they starve the rest. */
  private static final int PENDING_ROUNDS = 8;

  /**
   * The loop that a caller's thread is running, as in {@code Loop.run}. A {@link LoopThread} has a
   * field instead.
   */
  private static final ThreadLocal<Engine> BORROWED = new ThreadLocal<>();

  private final String name;
  private final Object front;
  private final Faults faults;
  private final Drain drain;
  private final Poller poller;
  private final Doorbell doorbell;
  private final Tasks tasks;
  private final Jobs jobs;
  private final Timers timers;
  private final Immediates immediates;
  private final Callbacks callbacks;
  private final Handles handles = new Handles();
  private final Interrupts interrupts = new Interrupts();
  private final IdleTime idleTime = new IdleTime();
  private final CurrentRoute currentRoute = new CurrentRoute();
  private final Backlog backlog;
  private final PollPhase poll;
  private final Scheduling scheduling;
  private final Lifecycle lifecycle;

  /**
   * The loop's thread; null before and after the loop's life. It need not be volatile: a thread
   * sees itself here only if it wrote the field, and for any other thread a stale value also says
   * "not you". The one exception is a test's loop, which another thread may take over to close it
   * after the test.
   */
  private @Nullable Thread thread;

  /** Written by the watchdog, and cleared by the loop. */
  private volatile @Nullable Runnable atNextIteration;

  /**
   * Where the loop's thread keeps its current {@link Scope}. Caching it saves a thread-local
   * lookup.
   */
  private @Nullable Object[] scopeCell = new Object[1];

  /** Whether the loop ends once nothing keeps it alive. It never goes back to false. */
  private volatile boolean endsWhenIdle;

  /**
   * Whether schedulers' tasks are stamped with the time. That is needed to order them against
   * shared timers, or against tasks that siblings may take.
   */
  volatile boolean stampsTasks;

  private volatile StockThread standsInFor = StockThread.NONE;

  // Both are set before the loop runs or other threads see it.
  private @Nullable TestDriver testDriver;
  private @Nullable CreationSites creationSites;

  /**
   * Makes a loop that does not run yet.
   *
   * @param front the public object that stands for this engine
   * @param endsWhenIdle whether it runs as a program: to the end of its work or to its first
   *     unhandled error
   */
  public Engine(
      String name,
      Object front,
      boolean endsWhenIdle,
      Supplier<IoDriver> driver,
      LongSupplier clock) {
    this.name = name;
    this.front = front;
    this.endsWhenIdle = endsWhenIdle;
    InboxGate gate = new InboxGate();
    faults = new Faults(name, endsWhenIdle);
    drain = new Drain(faults, () -> lifecycle().stage);
    poller = new Poller(driver, this, (handle, key, event) -> poll().deliver(handle, key, event));
    if (endsWhenIdle) {
      poller.disregard(new IdleChannels(LoopThreads::waitsInPool));
    }
    doorbell = new Doorbell(poller);
    timers = new Timers(this, clock, gate, doorbell);
    tasks = new Tasks(gate, doorbell, timers, drain, faults);
    jobs = new Jobs(gate, doorbell, drain);
    immediates = new Immediates(drain);
    callbacks = new Callbacks(drain);
    backlog = new Backlog(clock, () -> OverloadWarning.give(this));
    poll = new PollPhase(this);
    scheduling = new Scheduling(this);
    lifecycle = new Lifecycle(this, gate);
  }

  /** The engine that runs on this thread, if any. */
  public static @Nullable Engine current() {
    if (Thread.currentThread() instanceof LoopThread own) {
      return own.engine;
    }
    // Another thread may have closed a test's loop.
    Engine borrowed = BORROWED.get();
    return borrowed != null && borrowed.inLoop() ? borrowed : null;
  }

  /** The engine that runs on this thread, which the named operation needs. */
  public static Engine require(String operation) {
    Engine engine = current();
    if (engine == null) {
      throw new IllegalStateException(
          ("%s needs a loop, but thread \"%s\" is not running one. Call it inside Loop.run(...),"
                  + " loop.execute(...) or loop.call(...)")
              .formatted(operation, Thread.currentThread().getName()));
    }
    return engine;
  }

  /** Whether a thread runs a loop. For a borrowed thread, only that thread itself can tell. */
  public static boolean isLoopThread(Thread thread) {
    return thread instanceof LoopThread || (thread == Thread.currentThread() && current() != null);
  }

  /**
   * Whether a thread runs a loop on which the given library should refuse to block. See {@link
   * StockThread}.
   */
  public static boolean refusesBlocking(Thread thread, StockThread library) {
    Engine engine =
        thread instanceof LoopThread own
            ? own.engine
            : thread == Thread.currentThread() ? current() : null;
    return engine != null
        && (engine.standsInFor == StockThread.NONE || engine.standsInFor == library);
  }

  /** Runs the phases until nothing keeps the loop alive, or it is told to close. */
  void run() {
    if (!isAlive()) {
      return;
    }
    timersPhase();
    do {
      iterate();
    } while (isAlive());
  }

  public void iterate() {
    Runnable asked = atNextIteration;
    if (asked != null) {
      atNextIteration = null;
      asked.run();
    }
    pendingPhase();
    lifecycle.stage = Stage.IDLE;
    callbacks.runHooks(callbacks.idleHooks());
    lifecycle.stage = Stage.PREPARE;
    callbacks.runHooks(callbacks.prepareHooks());
    lifecycle.stage = Stage.POLL;
    poll.run();
    for (int round = 0; round < PENDING_ROUNDS && callbacks.anyPending(); round++) {
      pendingPhase();
    }
    lifecycle.stage = Stage.CHECK;
    if (!lifecycle.isClosing()) {
      immediates.run();
    }
    lifecycle.stage = Stage.CLOSE;
    callbacks.runClosing();
    timersPhase();
  }

  private void pendingPhase() {
    lifecycle.stage = Stage.PENDING;
    callbacks.runPending();
  }

  public void timersPhase() {
    lifecycle.stage = Stage.TIMERS;
    if (!lifecycle.isClosing()) {
      timers.runDue();
    }
  }

  boolean isAlive() {
    return !lifecycle.isClosing() && (hasReasonToWait() || hasWorkNow() || timers.keepsAlive());
  }

  boolean mayWait() {
    return !hasWorkNow()
        && callbacks.idleHooks().isEmpty()
        && hasReasonToWait()
        && !lifecycle.isClosing();
  }

  public boolean hasWorkNow() {
    return immediates.keepsAlive()
        || callbacks.keepsAlive()
        || !tasks.isEmpty()
        || jobs.anyFinished()
        || !poller.flushes().isEmpty();
  }

  private boolean hasReasonToWait() {
    return !endsWhenIdle
        || timers.anyReferenced()
        || handles.referenced > 0
        || jobs.inFlight() > 0
        || poller.keepsAlive();
  }

  /** Makes the calling thread the loop's. */
  void enter() {
    thread = Thread.currentThread();
    scopeCell = Scope.cell();
    if (!(thread instanceof LoopThread)) {
      BORROWED.set(this);
    }
    SpinCredit.loopWoke();
  }

  void leave() {
    idleTime.stop();
    probes().exit(drain.probes);
    LiveLoops.remove(this);
    SpinCredit.loopSleeps();
    BORROWED.remove();
    thread = null;
  }

  @Override
  public boolean inLoop() {
    return thread == Thread.currentThread();
  }

  @Override
  public boolean isExecutorThread(Thread candidate) {
    return thread == candidate && candidate != null;
  }

  /** Throws unless this is the loop's thread. */
  public void checkThread(String operation) {
    if (!inLoop()) {
      throw wrongThread(operation);
    }
  }

  private IllegalStateException wrongThread(String operation) {
    if (lifecycle.isTerminated()) {
      return new IllegalStateException(operation + " was called too late. " + closedMessage());
    }
    return new IllegalStateException(
        ("%s must be called on thread \"%s\", which runs the loop, not on \"%s\". Hand the call"
                + " over with loop.execute(...) or loop.call(...)%s")
            .formatted(
                operation,
                lifecycle.threadName(),
                Thread.currentThread().getName(),
                testDriver == null
                    ? ""
                    : ". A TestLoop belongs to the thread that made it: if set-up runs on another,"
                        + " create it in the test method"));
  }

  @Override
  public void execute(Runnable task) {
    if (!tryExecute(Objects.requireNonNull(task, "task must not be null"))) {
      throw rejection();
    }
  }

  /** Queues a task from any thread. Returns true if it will run, false if the loop has closed. */
  public boolean tryExecute(Runnable task) {
    return inLoop() ? tasks.offerFromLoop(task) : tasks.offerFromOutside(task);
  }

  /**
   * Like {@link #tryExecute}, for a scheduler's task: it keeps its place among that scheduler's
   * timers, and may be dropped from the queue once it is obsolete.
   */
  public boolean trySchedule(LoopTask task) {
    if (stampsTasks) {
      task.deadlineNanos = timers.nowNanos();
    }
    return offerCancellable(task);
  }

  @Override
  public boolean isClosing() {
    return lifecycle.isClosing();
  }

  @Override
  public void fire(TimerNode timer) {
    drain.call(timer);
  }

  @Override
  public boolean hasTasks() {
    return !tasks.isEmpty();
  }

  @Override
  public boolean hasOwnTasks() {
    return tasks.estimatedSize() > 0;
  }

  @Override
  public void sharedTimersSet(boolean any) {
    boolean stamps = any || tasks.hasSiblings();
    if (stampsTasks != stamps) {
      stampsTasks = stamps;
    }
  }

  @Override
  public boolean offerCancellable(LoopTask task) {
    return inLoop() ? tasks.offerFromLoop(task) : tasks.offerCancellable(task);
  }

  /** Has a started loop end as {@code Loop.run} would, once nothing keeps it alive. Any thread. */
  public void endWhenIdle() {
    endsWhenIdle = true;
    doorbell.ring();
  }

  public void standInFor(StockThread kind) {
    standsInFor = kind;
  }

  public StockThread standsInFor() {
    return standsInFor;
  }

  public Interrupts interrupts() {
    return interrupts;
  }

  /** The error for work that came after the loop closed. */
  public RejectedExecutionException rejection() {
    return new RejectedExecutionException(closedMessage());
  }

  private String closedMessage() {
    return "Loop \"%s\" is closed and takes no more work. %s"
        .formatted(
            name,
            endsWhenIdle
                ? "Loop.run ends when nothing keeps it alive; Loop.start gives a loop that stays"
                : "Submit before close(), or start another loop");
  }

  /** {@link Scope#current()}, faster. The caller is on the loop's thread. */
  public @Nullable Scope scope() {
    return Scope.current(scopeCell);
  }

  /** {@link Scope#enter(Scope)}, faster. The caller is on the loop's thread. */
  public @Nullable Scope enterScope(@Nullable Scope scope) {
    return Scope.enter(scopeCell, scope);
  }

  /** Queues a tick. The caller is on the loop's thread. */
  public void nextTick(Runnable tick) {
    drain.addTick(tick);
  }

  /**
   * Gives an error to the current {@link FailureOwner}, or makes it uncaught, as if the next tick
   * threw it. The caller is on the loop's thread.
   */
  public void report(Throwable error) {
    report(error, null);
  }

  /**
   * Like {@link #report(Throwable)}, but prefers the owner of the scope in which the failed object
   * was created.
   */
  public void report(Throwable error, @Nullable Scope madeIn) {
    Scope.FailureTaker maker = Scope.takerOf(madeIn);
    if (!faults.excused().offer(error, maker != null ? maker : Scope.takerOf(scope()))) {
      drain.addTick(() -> Throwables.rethrow(error));
    }
  }

  /** Has the loop note where things are made. Call it before the loop runs. */
  public void debug(Predicate<String> isUsersClass) {
    creationSites = new CreationSites(isUsersClass);
  }

  /** In debug mode, notes where users' code is making this thing. Any thread. */
  @Override
  public void noteOrigin(Object thing) {
    if (creationSites != null) {
      creationSites.note(thing);
    }
  }

  /** In debug mode, gives a thing the creation site of the object that it was made for. */
  public void inheritOrigin(Object thing, Object maker) {
    if (creationSites != null) {
      creationSites.inherit(thing, maker);
    }
  }

  /** In debug mode, attaches the creation site of a failed thing to its error. */
  public void explain(Throwable error, Object thing) {
    if (creationSites != null) {
      creationSites.explain(error, thing);
    }
  }

  /** Null outside debug mode. */
  public @Nullable CreationSites creationSites() {
    return creationSites;
  }

  /** Null unless this is a test's loop. Any thread. */
  public @Nullable TestDriver testDriver() {
    return testDriver;
  }

  /** Makes this a test's loop. Call it before the loop runs. */
  public void driveBy(TestDriver driver) {
    testDriver = driver;
  }

  public String name() {
    return name;
  }

  public Object front() {
    return front;
  }

  public CurrentRoute currentRoute() {
    return currentRoute;
  }

  /** Has the loop run this between two iterations, without waking it. For the watchdog. */
  public void atNextIteration(Runnable measurement) {
    atNextIteration = measurement;
  }

  public Scheduling scheduling() {
    return scheduling;
  }

  public Faults faults() {
    return faults;
  }

  public Drain drain() {
    return drain;
  }

  public Poller poller() {
    return poller;
  }

  public Backlog backlog() {
    return backlog;
  }

  public Jobs jobs() {
    return jobs;
  }

  public Timers timers() {
    return timers;
  }

  public Immediates immediates() {
    return immediates;
  }

  public Callbacks callbacks() {
    return callbacks;
  }

  public Lifecycle lifecycle() {
    return lifecycle;
  }

  public Probes probes() {
    return drain.prober();
  }

  @Override
  public boolean endsWhenIdle() {
    return endsWhenIdle;
  }

  IdleTime idleTime() {
    return idleTime;
  }

  /** How often another thread has had to wake the loop. Any thread. */
  public long wakeUps() {
    return doorbell.wakeUps();
  }

  public Handles handles() {
    return handles;
  }

  public Tasks tasks() {
    return tasks;
  }

  public Doorbell doorbell() {
    return doorbell;
  }

  PollPhase poll() {
    return poll;
  }

  @Override
  public String toString() {
    return "Loop[" + name + "]";
  }
}
