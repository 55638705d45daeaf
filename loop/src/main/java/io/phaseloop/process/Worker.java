package io.phaseloop.process;

import static java.util.Objects.requireNonNull;

import io.phaseloop.Loop;
import io.phaseloop.LoopBuilder;
import io.phaseloop.Promise;
import io.phaseloop.Registration;
import io.phaseloop.Resolvers;
import io.phaseloop.SystemException;
import io.phaseloop.ThrowingConsumer;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Handle.Role;
import io.phaseloop.internal.engine.Listener;
import io.phaseloop.internal.engine.Listeners;
import io.phaseloop.internal.support.Pools;
import io.phaseloop.internal.util.Throwables;
import io.phaseloop.stream.Callback;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A loop on a thread of its own, and the parent's end of a {@link MessagePort} to it: write to send
 * a message, and read or pipe to receive them. It belongs to the loop that started it.
 *
 * <pre>{@code
 * Loop.run(
 *     loop -> {
 *       Worker<BigInteger, BigInteger> primes =
 *           Worker.start("primes", port -> port.onData(n -> port.write(n.nextProbablePrime())));
 *
 *       ReadableStream.from(List.of(BigInteger.TEN, BigInteger.TEN.pow(12)))
 *           .pipeThrough(primes)
 *           .toList()
 *           .thenAccept(System.out::println);
 *     });
 * }</pre>
 *
 * <p>The worker runs as {@link Loop#run} does, until nothing keeps it alive. What it leaves
 * unhandled is this stream's error, which follows the messages sent before. It keeps its parent
 * alive unless {@linkplain #unref() unreferenced}, and is terminated when the parent ends or this
 * stream is destroyed. The close event comes only after the worker has exited.
 *
 * <p>A worker whose only work is a pipe into its full port would never exit. If nobody has read
 * this stream and the exit is awaited, or if the parent has nothing else to do, its messages are
 * kept here for a later reader: up to 100,000, or 16 MiB of buffers and text. Past that, a parent
 * with nothing else to do gets {@code ERR_WORKER_MESSAGES_UNREAD}.
 *
 * @param <I> the messages to the worker
 * @param <O> the messages from it
 */
public final class Worker<I, O> extends MessagePort<I, O> {
  private final String name;
  private final KeepAliveHandle running = new KeepAliveHandle(loop, Role.WORKER, this, this::stop);
  private final Listeners<Integer> exitListeners = new Listeners<>();
  private final Resolvers<Integer> exit = Promise.withResolvers();

  /** Completed by the worker's thread; the only field that both threads use. */
  private final CompletableFuture<Loop> started = new CompletableFuture<>();

  private @Nullable Callback opened = beginOpening();
  private @Nullable Callback released;
  private @Nullable Throwable failure;
  private boolean terminated;
  private boolean referenced = true;
  private boolean exitAwaited;

  /** Whether the worker has nothing to do but wait for this stream to be read. */
  private boolean stalled;

  /** Ends the parent's calls of {@link #parentIsIdle}. */
  private Runnable stopWatchingIdle = () -> {};

  private Worker(String name) {
    this.name = name;
  }

  /**
   * Starts a worker on a thread of this name, with the pool of the caller's loop.
   *
   * @param main runs first on the worker's loop, with the worker's end of the port
   */
  public static <I, O> Worker<I, O> start(String name, ThrowingConsumer<MessagePort<O, I>> main) {
    // No watchdog: a worker exists to hold its loop with long work.
    return start(name, Loop.builder().withoutWatchdog().pool(Pools.current("Worker.start")), main);
  }

  /** Starts a worker whose loop has these options, which must not be changed afterwards. */
  public static <I, O> Worker<I, O> start(
      String name, LoopBuilder options, ThrowingConsumer<MessagePort<O, I>> main) {
    Engine.require("Worker.start");
    requireNonNull(options, "options must not be null");
    requireNonNull(main, "main must not be null");
    Worker<I, O> worker = new Worker<>(requireNonNull(name, "name must not be null"));
    Thread thread = new Thread(() -> worker.live(options, main), name);
    thread.setDaemon(true); // The parent waits for it, if anything should.
    thread.start();
    worker.running.open();
    worker.stopWatchingIdle = worker.loop.lifecycle().whenIdle(worker::parentIsIdle);
    return worker;
  }

  /**
   * Stops the worker after its current callback, as {@link Loop#close()} does, and destroys this
   * stream. A callback that never returns cannot be stopped.
   *
   * @return {@link #exited()}
   */
  public Promise<Integer> terminate() {
    destroy();
    stop();
    return exited();
  }

  /**
   * Listens for the worker's end, in the close phase. The code is 0, or 1 if it failed or was
   * terminated.
   */
  public Registration onExit(IntConsumer listener) {
    Registration registration =
        exitListeners.add(loop, "Worker.onExit", Listener.checked(listener)::accept)::remove;
    awaitExit();
    return registration;
  }

  /** The exit code. It is never rejected: a failure is the stream's error. */
  public Promise<Integer> exited() {
    if (loop.inLoop()) {
      awaitExit();
    }
    return exit.promise();
  }

  /** Lets the parent end while the worker runs. */
  public Worker<I, O> unref() {
    loop.checkThread("Worker.unref");
    referenced = false;
    updateRunning();
    return this;
  }

  /** Undoes {@link #unref()}. */
  public Worker<I, O> ref() {
    loop.checkThread("Worker.ref");
    referenced = true;
    updateRunning();
    return this;
  }

  @Override
  public String toString() {
    return "Worker[" + name + "]";
  }

  @Override
  boolean holdsLoop() {
    return false;
  }

  @Override
  void setWriterStalled(boolean isStalled) {
    stalled = isStalled && !isDestroyed();
    if (stalled && exitAwaited && !hasBeenRead() && !backlog.isOverLimit()) {
      acknowledge();
    }
    updateRunning();
  }

  @Override
  void release(@Nullable Throwable error, Callback done) {
    stopWatchingIdle.run();
    setWriterStalled(false);
    if (!running.isOpen()) {
      done.done(failure);
      return;
    }
    released = done;
    // A worker may carry on after both sides of its port have ended.
    if (error != null || !isReadableEnded() || !isWritableEnded()) {
      stop();
    }
  }

  private void awaitExit() {
    exitAwaited = true;
    setWriterStalled(stalled);
  }

  /**
   * A stalled worker does not keep its parent alive. If the parent then becomes idle, no reader is
   * coming.
   */
  private void updateRunning() {
    running.setReferenced(referenced && !stalled);
  }

  private void parentIsIdle() {
    if (!running.isOpen()) {
      closeIfPeerHas(); // Its error would wait for ever behind messages that nobody reads.
    } else if (stalled && referenced && backlog.isOverLimit()) {
      destroy(
          SystemException.of(
              "ERR_WORKER_MESSAGES_UNREAD",
              "%s cannot go on: nobody reads its %s messages. Read them, or call resume()"
                  .formatted(this, backlog.count()),
              "write",
              null));
    } else if (stalled && referenced) {
      acknowledge();
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // On a loop, close neither waits nor throws.
  private void stop() {
    terminated = true;
    started.thenAccept(Loop::close);
  }

  /** On the worker's thread. */
  private void live(LoopBuilder options, ThrowingConsumer<MessagePort<O, I>> main) {
    try {
      options.run(
          own -> {
            MessagePort<O, I> port = new MessagePort<>();
            port.connect(this);
            port.loop.lifecycle().whenIdle(port::workerIsIdle);
            loop.tryExecute(() -> online(port));
            started.complete(own);
            main.accept(port);
          });
      loop.tryExecute(() -> ended(null));
    } catch (Throwable thrown) {
      Throwable error = Throwables.unwrap(thrown);
      if (!loop.tryExecute(() -> ended(error))) {
        throw Throwables.unchecked(error); // The parent has ended, so the thread's handler gets it.
      }
    }
  }

  private void online(MessagePort<O, I> port) {
    connect(port);
    open(null);
  }

  private void open(@Nullable Throwable error) {
    Callback callback = opened;
    opened = null;
    if (callback != null) {
      callback.done(error);
    }
  }

  private void ended(@Nullable Throwable error) {
    failure = error;
    running.release();
    connect(null); // A finished worker keeps nothing of what ran on it.
    open(error);
    if (released != null) {
      released.done(error);
    } else {
      closeArrived(error);
    }
    if (!hasPeerFailed()) {
      stopWatchingIdle.run();
    }
    int code = error != null || terminated ? 1 : 0;
    loop.callbacks()
        .addClosing(
            () -> {
              exit.resolve(code);
              exitListeners.emit(code);
            });
  }
}
