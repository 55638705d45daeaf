package io.phaseloop.internal.engine;

import io.netty.util.concurrent.DefaultPromise;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.FastThreadLocalThread;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.GlobalEventExecutor;
import io.netty.util.concurrent.Promise;
import io.netty.util.internal.ThreadExecutorMap;
import io.phaseloop.internal.handoff.InboxGate;
import io.phaseloop.internal.probe.Stage;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * A loop's life, from its main callback to its termination. Any thread may ask it to close and ask
 * how far that has come; the listeners and the stage belong to the loop's thread.
 */
public final class Lifecycle {
  /** Tasks are still taken until none has come for the quiet period, or the timeout has passed. */
  record CloseRequest(long quietNanos, long timeoutNanos) {}

  private final Listeners<Engine> beforeExit = new Listeners<>();
  private final Listeners<Integer> exit = new Listeners<>();
  private final AtomicReference<@Nullable CloseRequest> closeRequest = new AtomicReference<>();
  private final Promise<@Nullable Void> termination =
      new DefaultPromise<>(GlobalEventExecutor.INSTANCE);

  /**
   * Completes with {@link #termination}. Our own code uses this one, since a listener on Netty's
   * future starts a thread.
   */
  private final CompletableFuture<@Nullable Void> ended = new CompletableFuture<>();

  private final Engine engine;
  private final InboxGate gate;
  private volatile @Nullable Thread thread;
  private volatile boolean pinned;

  private final Set<Runnable> idleActions = new LinkedHashSet<>();

  /** Netty's current executor for this thread before it became the loop's, to be restored. */
  private @Nullable EventExecutor outerExecutor;

  private boolean ranOutOfWork;

  /** One of {@link Stage}. */
  int stage;

  Lifecycle(Engine engine, InboxGate gate) {
    this.engine = engine;
    this.gate = gate;
  }

  /** Runs the loop on a new thread. */
  public void start(EventExecutor nettyView, boolean daemon) {
    Thread own = newThread(() -> liveOnOwnThread(nettyView), daemon);
    LiveLoops.add(engine);
    try {
      own.start();
    } catch (OutOfMemoryError noThread) {
      LiveLoops.remove(engine);
      throw noThread;
    }
  }

  /**
   * Like {@link #start}, but not before the loop is given work or asked to close.
   *
   * @param first what the new thread does before it runs the loop
   */
  public void startOnFirstUse(EventExecutor nettyView, boolean daemon, Runnable first) {
    Runnable life =
        () -> {
          engine.idleTime().wake();
          try {
            LiveLoops.add(engine);
            first.run();
          } finally {
            // Work is queued already, so the loop runs even if the heap was too full for the above.
            liveOnOwnThread(nettyView);
          }
        };
    engine.idleTime().sleepFromStart();
    engine.doorbell().announceUnstarted(newThread(life, daemon));
  }

  private Thread newThread(Runnable life, boolean daemon) {
    Thread own = new LoopThread(engine, life);
    own.setDaemon(daemon);
    thread = own;
    return own;
  }

  /** Runs the loop on this thread to its end, and returns the error that ended it, if one did. */
  public @Nullable Throwable runHere(EventExecutor nettyView, Runnable main) {
    thread = Thread.currentThread();
    LiveLoops.add(engine);
    if (FastThreadLocalThread.currentThreadHasFastThreadLocal()) {
      live(main, nettyView);
    } else {
      FastThreadLocalThread.runWithFastThreadLocal(() -> live(main, nettyView));
    }
    returnInterrupt();
    return engine.faults().failure();
  }

  /** Makes this thread the loop's, for a caller that runs the iterations itself. */
  public void beginHere(EventExecutor nettyView) {
    thread = Thread.currentThread();
    begin(nettyView);
  }

  /** Takes the loop from the thread that called {@link #beginHere}, which is not running it. */
  public void moveHere(EventExecutor nettyView) {
    SpinCredit.loopSleeps();
    beginHere(nettyView);
  }

  /** Ends what {@link #beginHere} began, with no quiet period. */
  public void finishHere() {
    try {
      requestEnd(0, 0);
      windDown();
    } finally {
      end();
      returnInterrupt();
    }
  }

  /** The loop clears interrupts as it runs. On a caller's thread, the caller must get them back. */
  private void returnInterrupt() {
    if (engine.drain().sawInterrupt()) {
      Thread.currentThread().interrupt();
    }
  }

  /**
   * Clears the context class loader at the end: other libraries' caches keep ended loops, and
   * through their threads would keep the loader.
   */
  private void liveOnOwnThread(EventExecutor nettyView) {
    try {
      live(() -> {}, nettyView);
    } finally {
      Thread.currentThread().setContextClassLoader(null);
    }
  }

  private void live(Runnable main, EventExecutor nettyView) {
    begin(nettyView);
    try {
      try {
        engine.drain().call(main);
        serve();
      } catch (Halt halt) {
        // The error is on record in Faults.
      }
      windDown();
    } finally {
      end();
    }
  }

  private void begin(EventExecutor nettyView) {
    outerExecutor = ThreadExecutorMap.setCurrentExecutor(nettyView);
    engine.enter();
  }

  private void windDown() {
    engine.faults().stopHalting();
    CloseRequest request = closeRequest.get();
    ranOutOfWork = request == null && engine.faults().failure() == null;
    requestEnd(0, 0);
    stage = Stage.EXIT;
    new WindDown(engine, gate, exit).run(request);
  }

  private void end() {
    gate.shut();
    engine.leave();
    ThreadExecutorMap.setCurrentExecutor(outerExecutor);
    termination.setSuccess(null);
    ended.complete(null);
  }

  private void serve() {
    while (true) {
      try {
        if (runOutOfWork()) {
          return;
        }
      } catch (Halt halt) {
        throw halt;
      } catch (Throwable error) {
        // Not from a callback: the engine itself ran out of memory, or a transport failed.
        engine.faults().uncaught(error);
      }
    }
  }

  /** Returns whether the loop is to end, and false if more work came as it was about to. */
  private boolean runOutOfWork() {
    engine.run();
    if (isClosing()) {
      return true;
    }
    stage = Stage.BEFORE_EXIT;
    List.copyOf(idleActions).forEach(engine.drain()::call);
    if (!engine.isAlive()) {
      engine.drain().call(() -> beforeExit.emit(engine));
    }
    return !engine.isAlive() && (isClosing() || gate.shutIf(this::sealIfIdle));
  }

  /**
   * Runs under the gate's lock, so a racing task is either seen here or refused to its producer.
   */
  private boolean sealIfIdle() {
    // isClosing comes second: a close request makes isAlive false even with work queued, so it must
    // be ruled out afterwards.
    if (engine.isAlive() || isClosing()) {
      return false;
    }
    engine.tasks().sealInbox();
    engine.timers().sealInbox();
    return true;
  }

  /**
   * Adds an action that runs each time nothing keeps the loop alive, before the beforeExit event.
   * Returns a function that removes it. The loop's thread only.
   */
  public Runnable whenIdle(Runnable action) {
    if (engine.endsWhenIdle()) {
      idleActions.add(action);
    }
    return () -> idleActions.remove(action);
  }

  /** Whether the loop is ending because nothing kept it alive. The loop's thread only. */
  public boolean ranOutOfWork() {
    return ranOutOfWork;
  }

  /** Sets whether the loop belongs to a scheduler, and so ignores others' requests to close. */
  public void setPinned(boolean pinned) {
    this.pinned = pinned;
  }

  public boolean isPinned() {
    return pinned;
  }

  /** Asks the loop to close. Only the first request counts. */
  public void requestClose(long quietNanos, long timeoutNanos) {
    if (!pinned) {
      requestEnd(quietNanos, timeoutNanos);
    }
  }

  /** Asks the loop to close, and refuses other threads' work from this moment. */
  public void closeAtOnce() {
    if (!pinned) {
      requestEnd(0, 0);
      gate.shut();
    }
  }

  private void requestEnd(long quietNanos, long timeoutNanos) {
    closeRequest.compareAndSet(null, new CloseRequest(quietNanos, timeoutNanos));
    engine.doorbell().ring();
  }

  public boolean isClosing() {
    return closeRequest.get() != null;
  }

  /** Whether other threads' work is refused. */
  public boolean isShutDown() {
    return gate.looksShut() && gate.isShut();
  }

  public boolean isTerminated() {
    return termination.isDone();
  }

  public Future<@Nullable Void> termination() {
    return termination;
  }

  public CompletableFuture<@Nullable Void> ended() {
    return ended;
  }

  public Listeners<Engine> beforeExitListeners() {
    return beforeExit;
  }

  public Listeners<Integer> exitListeners() {
    return exit;
  }

  public int stage() {
    return stage;
  }

  String threadName() {
    Thread own = thread;
    return own == null ? engine.name() : own.getName();
  }

  /** For a test's loop: the test's own code runs from here on, as the main callback does. */
  public void returnToMain() {
    stage = Stage.MAIN;
  }
}
