package io.phaseloop;

import static java.util.Objects.requireNonNull;

import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoEventLoop;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Listener;
import io.phaseloop.internal.engine.Listeners;
import io.phaseloop.internal.netty.NettyLoop;
import io.phaseloop.internal.pool.ParentJob;
import io.phaseloop.internal.util.Scope;
import io.phaseloop.internal.watch.CallbackNames;
import java.lang.ref.ReferenceQueue;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Node's event loop: one thread that runs the {@linkplain Phase phases} in turn, and after every
 * callback all ticks and then all microtasks.
 *
 * <pre>{@code
 * Loop.run(
 *     loop -> {
 *       loop.setImmediate(() -> System.out.println("immediate"));
 *       Promise.resolve("promise").thenAccept(System.out::println);
 *       loop.nextTick(() -> System.out.println("tick"));
 *     });
 * }</pre>
 *
 * <p>Any thread may call {@link #execute}, {@link #call}, {@link #close}, {@link #asNetty} and the
 * methods that only describe the loop. The Node-style methods belong to the loop's thread and throw
 * {@link IllegalStateException} on any other, and once the loop has ended.
 */
public final class Loop implements Executor, AutoCloseable {
  /** See {@link AbortTimeout}. */
  final ReferenceQueue<AbortSource> droppedTimeouts = new ReferenceQueue<>();

  private final Engine engine;
  private final IoEventLoop netty;
  private final @Nullable Transport chosenTransport;
  private final @Nullable WorkerPool chosenPool;

  Loop(
      String name,
      boolean endsWhenIdle,
      LoopBuilder options,
      LongSupplier clock,
      @Nullable EventLoopGroup parent) {
    if (!Locale.getDefault().getLanguage().equals("en")) {
      // Read the translations now: the first error may be that no descriptor is left to read them
      // with.
      ErrorCode.translated();
    }
    chosenTransport = endsWhenIdle ? Transport.forThisThread(options.transport) : options.transport;
    chosenPool = options.pool;
    engine = new Engine(name, this, endsWhenIdle, () -> transport().driver(), clock);
    if (options.debug) {
      engine.debug(CallbackNames::isUsers);
    }
    netty = NettyLoop.of(engine, parent);
    engine.jobs().onLeftBehind(() -> WorkerPool.finishFileJobs(chosenPool));
    if (options.errorHandler != null) {
      engine.faults().uncaughtListeners().addUnbound(options.errorHandler, false);
    }
  }

  /**
   * Runs {@code main} and then a new loop on this thread, until nothing keeps it alive: {@code node
   * main.js}.
   *
   * <p>An exception or rejection that nobody handles ends the loop and is thrown here; a checked
   * one is the cause of a {@link java.util.concurrent.CompletionException}.
   *
   * @throws IllegalStateException if this thread is running a loop already, or is a virtual thread
   *     and a native transport was asked for
   */
  public static void run(ThrowingConsumer<? super Loop> main) {
    builder().run(main);
  }

  /**
   * Like {@link #run}, and returns the value of the promise that {@code main} returns. Its
   * rejection is thrown.
   *
   * @throws IllegalStateException if the loop ends with the promise still pending
   */
  public static <T extends @Nullable Object> T runAndGet(
      ThrowingFunction<? super Loop, ? extends Promise<T>> main) {
    return builder().runAndGet(main);
  }

  /**
   * Starts a loop on a new thread of this name, which keeps the JVM alive until {@link #close()}.
   * An error that nobody handles is logged, and the loop carries on.
   */
  public static Loop start(String name) {
    return builder().start(name);
  }

  /** Starts from the default options. */
  public static LoopBuilder builder() {
    return new LoopBuilder();
  }

  /**
   * The loop that this thread is running.
   *
   * @throws IllegalStateException if there is none
   */
  public static Loop current() {
    return of(Engine.require("Loop.current"));
  }

  public String name() {
    return engine.name();
  }

  public Transport transport() {
    return chosenTransport == null ? Transport.best() : chosenTransport;
  }

  /** The pool that does this loop's blocking and CPU work. */
  public WorkerPool pool() {
    return chosenPool == null ? WorkerPool.shared() : chosenPool;
  }

  /** Whether the caller is on the loop's thread. */
  public boolean inLoop() {
    return engine.inLoop();
  }

  /** The phase that is running the current callback. */
  public Phase phase() {
    engine.checkThread("phase");
    return Phase.of(engine.lifecycle().stage());
  }

  /** This loop for Netty's bootstraps and channels. Shutting that down closes this. */
  public IoEventLoop asNetty() {
    return netty;
  }

  /**
   * Queues a task for the poll phase, from any thread. It never runs inside the call, and tasks run
   * in the order they were submitted, whoever submits them.
   *
   * @throws java.util.concurrent.RejectedExecutionException if the loop has closed. In a race with
   *     {@link #close()}, a task either runs or is rejected
   */
  @Override
  public void execute(Runnable task) {
    engine.execute(Scope.bind(requireNonNull(task, "task must not be null")));
  }

  /**
   * Calls a function on the loop, from any thread, as {@link #execute} would. The future has the
   * outcome of the promise that it returns, or fails if the loop ends first. Joining it on a
   * virtual thread is {@code await}; joining it on this loop throws, since that could never end.
   */
  public <T extends @Nullable Object> CompletableFuture<T> call(
      ThrowingSupplier<? extends Promise<T>> function) {
    return ParentJob.handOn(() -> LoopFuture.call(engine, Scoped.supplier(function)));
  }

  /** Runs a callback once in the timers phase, after the delay and at least a millisecond. */
  public Timer setTimeout(Runnable callback, Duration delay) {
    engine.checkThread("setTimeout");
    return Timeout.start(engine, callback, delay, false);
  }

  /**
   * Runs a callback again and again in the timers phase. Each period, at least a millisecond,
   * counts from the start of the run before, so a late interval never catches up.
   */
  public Timer setInterval(Runnable callback, Duration period) {
    engine.checkThread("setInterval");
    return Timeout.start(engine, callback, period, true);
  }

  /** Runs a callback in the next check phase to begin, which follows poll. */
  public Immediate setImmediate(Runnable callback) {
    engine.checkThread("setImmediate");
    QueuedImmediate immediate = new QueuedImmediate(engine, Scoped.runnable(callback));
    engine.noteOrigin(immediate);
    engine.immediates().add(immediate);
    return immediate;
  }

  /** Runs a callback as soon as the current one returns, before microtasks. */
  public void nextTick(Runnable callback) {
    engine.checkThread("nextTick");
    engine.nextTick(Scoped.runnable(callback));
  }

  /** Runs a callback after the ticks, in one queue with promises' callbacks. */
  public void queueMicrotask(Runnable callback) {
    engine.checkThread("queueMicrotask");
    engine.drain().addMicrotask(Scoped.runnable(callback));
  }

  /** {@link #setTimeout} as a promise. */
  @CheckReturnValue
  public Promise<Void> delay(Duration delay) {
    engine.checkThread("delay");
    Promise<Void> elapsed = new Promise<>(engine);
    setTimeout(() -> elapsed.fulfil(null), delay);
    return elapsed;
  }

  /** {@link #setTimeout} as a promise, which the signal rejects with its reason. */
  @CheckReturnValue
  public Promise<Void> delay(Duration delay, AbortSignal signal) {
    engine.checkThread("delay");
    return AbortableDelay.start(engine, delay, requireNonNull(signal, "signal must not be null"));
  }

  /** {@link #setImmediate} as a promise. Long work waits for one between chunks to let I/O in. */
  @CheckReturnValue
  public Promise<Void> immediate() {
    engine.checkThread("immediate");
    Promise<Void> turned = new Promise<>(engine);
    setImmediate(() -> turned.fulfil(null));
    return turned;
  }

  /**
   * {@link #immediate()}, which is rejected with the signal's reason if that has aborted by then.
   */
  @CheckReturnValue
  public Promise<Void> immediate(AbortSignal signal) {
    requireNonNull(signal, "signal must not be null");
    return immediate().thenRun(signal::throwIfAborted);
  }

  /** Runs a callback in every idle phase. While there is one, poll does not sleep. */
  public Hook onIdle(Runnable callback) {
    engine.checkThread("onIdle");
    return new Hook(engine, engine.callbacks().idleHooks(), callback);
  }

  /** Runs a callback in every prepare phase, the last thing before poll. */
  public Hook onPrepare(Runnable callback) {
    engine.checkThread("onPrepare");
    return new Hook(engine, engine.callbacks().prepareHooks(), callback);
  }

  /**
   * Listens for exceptions that leave a callback. With a listener, the loop goes on as if the
   * callback had returned. A listener that throws ends {@link #run} with no exit event.
   */
  public Registration onUncaughtException(Consumer<? super Throwable> listener) {
    return listen("onUncaughtException", engine.faults().uncaughtListeners(), listener);
  }

  /**
   * Listens for the reasons of promises that were rejected and have no handler by the end of that
   * drain. With no listener, each is an uncaught exception.
   */
  public Registration onUnhandledRejection(Consumer<? super Throwable> listener) {
    return listen("onUnhandledRejection", engine.drain().unhandledListeners(), listener);
  }

  /** Listens for the reasons of promises that got a handler after being reported as unhandled. */
  public Registration onRejectionHandled(Consumer<? super Throwable> listener) {
    return listen("onRejectionHandled", engine.drain().handledLateListeners(), listener);
  }

  /**
   * Listens for {@link #run} running out of work. If the listener starts more, the loop goes on and
   * calls it again. A started loop never runs out.
   */
  public Registration onBeforeExit(Runnable listener) {
    return listen("onBeforeExit", engine.lifecycle().beforeExitListeners(), Listener.of(listener));
  }

  /**
   * Listens for the loop's end. The code is 0, or 1 after an error that nobody handled. The
   * microtasks that it queues still run; its ticks, timers and immediates do not.
   */
  public Registration onExit(IntConsumer listener) {
    return listen("onExit", engine.lifecycle().exitListeners(), Listener.checked(listener)::accept);
  }

  /**
   * Ends the loop, from any thread. Tasks that were accepted still run. Timers and immediates are
   * dropped unless their phase has begun. What has been written to files is waited for, unless it
   * gets no further for 5 seconds. Then channels are closed, and pool jobs finish without being
   * reported. The JVM stays alive for those of the files lane.
   *
   * <p>It waits for the end, unless it is called on a loop, which must not block.
   *
   * @throws IllegalStateException for a loop behind the shared schedulers
   */
  @Override
  public void close() {
    requestClose();
    awaitEnd();
  }

  /**
   * Lists what keeps the loop alive: the reasons why {@link #run} has not returned, or would not if
   * this were its loop. Any thread may ask. On the loop the future is complete at once; elsewhere
   * the question is a task, so a callback that blocks holds up the answer. Once the loop has ended,
   * the list is empty.
   *
   * @see LoopBuilder#debug
   */
  public CompletableFuture<List<KeepAlive>> keptAliveBy() {
    return Liveness.ask(engine);
  }

  /** Whether the loop has ended. */
  public boolean isClosed() {
    return engine.lifecycle().isTerminated();
  }

  @Override
  public String toString() {
    return engine.toString();
  }

  void requestClose() {
    if (engine.lifecycle().isPinned()) {
      throw new IllegalStateException(
          this
              + " belongs to a shared scheduler, and ends with that. Loop.start gives one of your own");
    }
    engine.lifecycle().requestClose(0, 0);
  }

  void awaitEnd() {
    if (Engine.current() == null) {
      engine.lifecycle().ended().join();
    }
  }

  /** The loop that an engine runs. Other packages ask {@code Engines}. */
  static Loop of(Engine engine) {
    return (Loop) engine.front();
  }

  Engine engine() {
    return engine;
  }

  private <T> Registration listen(
      String operation, Listeners<T> listeners, Consumer<? super T> listener) {
    return listeners.add(engine, operation, listener)::remove;
  }
}
