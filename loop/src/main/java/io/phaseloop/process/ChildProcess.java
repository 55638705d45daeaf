package io.phaseloop.process;

import static java.util.Objects.requireNonNull;

import io.phaseloop.Lane;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.Registration;
import io.phaseloop.Resolvers;
import io.phaseloop.SystemException;
import io.phaseloop.Timer;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Handle.Role;
import io.phaseloop.internal.engine.Listener;
import io.phaseloop.internal.engine.Listeners;
import io.phaseloop.internal.util.Throwables;
import io.phaseloop.stream.ByteSink;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.stream.WritableStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A child, from {@link Command#spawn()}. Its events are spawn, exit, and close, which also waits
 * for its output to end; one that cannot start has only error and close. It belongs to the loop
 * that started it, and its methods throw {@link IllegalStateException} on another thread.
 *
 * <p>A child stops at a full pipe, so read or redirect both of its outputs. It keeps the loop alive
 * unless {@linkplain #unref() unreferenced}. If the loop ends first, the pipes are closed, and a
 * referenced child and its descendants are stopped as at the time limit.
 */
public final class ChildProcess {
  private static final int SIGNAL_BASE = 128;

  private final Engine engine;
  private final Loop loop = Loop.current();

  /**
   * Finds and signals processes. Not the blocking lane, where that could queue behind waits with no
   * end.
   */
  private final Lane processLane = loop.pool().files();

  private final Command command;
  private final KeepAliveHandle keepAlive;
  private final @Nullable ByteSink stdin;
  private final @Nullable ChildOutput stdout;
  private final @Nullable ChildOutput stderr;
  private final List<ChildOutput> outputs = new ArrayList<>();

  /** Completed on the pool; the only field that other threads use. */
  private final CompletableFuture<StartedProcess> launching = new CompletableFuture<>();

  private final Listeners<ChildProcess> spawnListeners = new Listeners<>();
  private final Listeners<ExitStatus> exitListeners = new Listeners<>();
  private final Listeners<ExitStatus> closeListeners = new Listeners<>();
  private final Listeners<Throwable> errorListeners = new Listeners<>();
  private final Resolvers<StartedProcess> spawned = Promise.withResolvers();
  private final Resolvers<ExitStatus> ended = Promise.withResolvers();
  private final Set<Signal> sent = new HashSet<>();

  /** Cancel the time limit and remove the abort listener, at the close. */
  private final List<Runnable> cleanUps = new ArrayList<>();

  private @Nullable StartedProcess startedProcess;
  private @Nullable ExitStatus status;
  private @Nullable Throwable error;
  private boolean errorTaken;
  private boolean timedOut;
  private boolean stopping;

  ChildProcess(Engine engine, Command command) {
    this.engine = engine;
    this.command = command;
    keepAlive = new KeepAliveHandle(engine, Role.CHILD, this, this::abandon);
    stdin =
        command.pipesStdin()
            ? WritableStream.from(new ChildInput(launching), PipeThreads::execute)
            : null;
    stdout = command.pipesStdout() ? newOutput() : null;
    stderr = command.pipesStderr() ? newOutput() : null;
    keepAlive.open();
    if (command.values.timeout != null) {
      Timer limit = loop.setTimeout(this::timeOut, command.values.timeout);
      limit.unref();
      cleanUps.add(limit::cancel);
    }
    if (command.values.signal != null) {
      cleanUps.add(command.values.signal.onAbort(this::abort)::remove);
    }
    loop.pool().blocking().submit(this::start).whenSettled(this::started, this::failedToStart);
  }

  /**
   * The child's standard input. End it to give the child end-of-file. A write that the child can no
   * longer read fails it with {@code EPIPE}, and if it has not ended, the exit destroys it.
   *
   * @throws IllegalStateException if it was redirected
   */
  public ByteSink stdin() {
    return piped(stdin, "stdin");
  }

  /**
   * The child's standard output. What it holds at the exit can still be read afterwards.
   *
   * @throws IllegalStateException if it was redirected
   */
  public ReadableStream<ByteBuffer> stdout() {
    return piped(stdout, "stdout");
  }

  /** Like {@link #stdout()}. */
  public ReadableStream<ByteBuffer> stderr() {
    return piped(stderr, "stderr");
  }

  /** The process id, from the spawn event on. */
  public OptionalLong pid() {
    engine.checkThread("ChildProcess.pid");
    return startedProcess == null
        ? OptionalLong.empty()
        : OptionalLong.of(startedProcess.process().pid());
  }

  /** Sends {@code SIGTERM}, as {@link #kill(Signal)} does. */
  public boolean kill() {
    return kill(Signal.SIGTERM);
  }

  /**
   * Sends a signal to the child alone, as soon as it has started. On Windows, any signal ends it at
   * once.
   *
   * @return false if the child has exited or could not start
   */
  public boolean kill(Signal signal) {
    engine.checkThread("ChildProcess.kill");
    requireNonNull(signal, "signal must not be null");
    if (status != null) {
      return false;
    }
    sent.add(signal);
    if (startedProcess == null) {
      spawned.promise().thenAccept(child -> send(child, signal));
    } else {
      send(startedProcess, signal);
    }
    return true;
  }

  /** Listens for the start, which precedes all output. */
  public Registration onSpawn(Runnable listener) {
    return spawnListeners.add(engine, "ChildProcess.onSpawn", Listener.of(listener))::remove;
  }

  /** Listens for the end of the process. Its output may still be coming. */
  public Registration onExit(Consumer<? super ExitStatus> listener) {
    return exitListeners.add(engine, "ChildProcess.onExit", listener)::remove;
  }

  /**
   * Listens for the last event, once the process and the outputs that are being read have ended.
   */
  public Registration onClose(Consumer<? super ExitStatus> listener) {
    return closeListeners.add(engine, "ChildProcess.onClose", listener)::remove;
  }

  /**
   * Listens for a failure to start, and for an abort. With no listener and no call of {@link
   * #closed()}, that is an uncaught exception of the loop.
   */
  public Registration onError(Consumer<? super Throwable> listener) {
    return errorListeners.add(engine, "ChildProcess.onError", listener)::remove;
  }

  /** The close event's status, whatever the exit code; or the error, if there was one. */
  public Promise<ExitStatus> closed() {
    engine.checkThread("ChildProcess.closed");
    errorTaken = true;
    return ended
        .promise()
        .thenCompose(last -> error == null ? Promise.resolve(last) : Promise.reject(error));
  }

  /** Lets the loop end while the child runs on. A pipe that is being read still keeps it alive. */
  public ChildProcess unref() {
    engine.checkThread("ChildProcess.unref");
    keepAlive.setReferenced(false);
    return this;
  }

  /** Whether the child keeps the loop alive while it runs. */
  public boolean hasRef() {
    engine.checkThread("ChildProcess.hasRef");
    return keepAlive.isReferenced();
  }

  /** Undoes {@link #unref()}. */
  public ChildProcess ref() {
    engine.checkThread("ChildProcess.ref");
    keepAlive.setReferenced(true);
    return this;
  }

  @Override
  public String toString() {
    return "ChildProcess[" + command.program() + "]";
  }

  /** Ends the child and its descendants, by force after the grace period. */
  void stop() {
    if (!stopping) {
      stopping = true;
      spawned
          .promise()
          .thenCompose(child -> processLane.submit(() -> ProcessTree.of(child)))
          .thenAccept(this::stopTree);
    }
  }

  private void stopTree(ProcessTree tree) {
    sent.add(Signal.SIGTERM);
    tree.terminate();
    // A descendant can outlive the close, and the loop too.
    KeepAliveHandle survivors =
        new KeepAliveHandle(engine, Role.CHILD, this, () -> tree.killAfter(command.values.grace));
    survivors.setReferenced(false);
    survivors.open();
    loop.setTimeout(() -> killTree(tree).thenRun(survivors::release), command.values.grace).unref();
  }

  private Promise<Void> killTree(ProcessTree tree) {
    sent.add(Signal.SIGKILL);
    return processLane.run(tree::kill).thenRun(this::closePipes);
  }

  private void closePipes() {
    if (keepAlive.isOpen()) {
      // A process that still holds a pipe is one that we could not find or kill.
      outputs.forEach(ChildOutput::destroy);
    }
    if (stdin != null) {
      stdin.destroy();
    }
  }

  /** On the pool. */
  private StartedProcess start() throws SystemException {
    try {
      if (command.values.signal != null) {
        command.values.signal.throwIfAborted();
      }
      StartedProcess child = StartedProcess.start(command);
      launching.complete(child);
      return child;
    } catch (Throwable thrown) {
      launching.completeExceptionally(thrown);
      throw thrown;
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // It cannot fail.
  private void started(StartedProcess child) {
    startedProcess = child;
    child.process().onExit().thenRun(() -> engine.tryExecute(() -> exited(child)));
    spawned.resolve(child);
    spawnListeners.emitOrReport(engine, this);
    if (stdout != null) {
      stdout.connect(child.stdout());
    }
    if (stderr != null) {
      stderr.connect(child.stderr());
    }
  }

  private void failedToStart(Throwable reason) {
    launching.completeExceptionally(reason);
    outputs.forEach(ChildOutput::connectToNothing);
    if (stdin != null) {
      stdin.destroy();
    }
    fail(reason);
    end(new ExitStatus(reason instanceof SystemException coded ? coded.errno() : -1, null, false));
  }

  private void exited(StartedProcess child) {
    int code = child.process().exitValue();
    Signal signal =
        sent.stream()
            .filter(each -> code == (Command.WINDOWS ? 1 : SIGNAL_BASE + each.number()))
            .findAny()
            .orElse(null);
    ExitStatus exit = new ExitStatus(signal == null ? code : null, signal, timedOut);
    // A stdin that was ended is left alone: its last write may have succeeded and not been reported
    // yet.
    if (stdin != null && !stdin.isWritableEnded()) {
      stdin.destroy();
    }
    end(exit);
    exitListeners.emitOrReport(engine, exit);
  }

  /**
   * Emits close once the outputs have ended. It looks at them in the close phase, so that an exit
   * listener can still add a reader.
   */
  private void end(ExitStatus exit) {
    status = exit;
    engine
        .callbacks()
        .addClosing(
            () ->
                Promise.all(outputs.stream().map(ChildOutput::afterExit).toList())
                    .thenRun(() -> close(new ExitStatus(exit.code(), exit.signal(), timedOut))));
  }

  private void close(ExitStatus last) {
    keepAlive.release();
    cleanUps.forEach(Runnable::run);
    ended.resolve(last);
    closeListeners.emitOrReport(engine, last);
  }

  private void timeOut() {
    timedOut = true;
    stop();
  }

  private void abort(Throwable reason) {
    stop();
    fail(reason);
  }

  private void fail(Throwable reason) {
    if (error != null && keepAlive.isOpen()) {
      Throwables.suppress(error, reason);
      return;
    }
    // After the close, the promise of closed() has settled, and cannot report this error.
    if (errorListeners.isEmpty() && !(errorTaken && keepAlive.isOpen())) {
      engine.report(reason);
    }
    error = error == null ? reason : error;
    errorListeners.emitOrReport(engine, reason);
  }

  /** Not {@link Process#destroy()}, which would also drop the output that is still in the pipes. */
  private void send(StartedProcess child, Signal signal) {
    if (signal == Signal.SIGKILL) {
      child.process().toHandle().destroyForcibly();
    } else if (signal == Signal.SIGTERM || Command.WINDOWS) {
      child.process().toHandle().destroy();
    } else {
      processLane
          .run(() -> child.sendByShell(signal))
          .whenSettled(done -> {}, cause -> fail(SystemException.from(cause, "kill")));
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // If it never started, there is nothing to do.
  private void abandon() {
    boolean stops = keepAlive.isReferenced();
    // On this thread if the child has started, since the JVM may be about to exit.
    launching.thenAccept(
        child -> {
          if (stops) {
            ProcessTree tree = ProcessTree.of(child);
            tree.terminate();
            tree.killAfter(command.values.grace);
          }
          PipeThreads.execute(child::closePipes);
        });
  }

  private ChildOutput newOutput() {
    ChildOutput output = new ChildOutput();
    outputs.add(output);
    return output;
  }

  private <S> S piped(@Nullable S stream, String name) {
    if (stream == null) {
      throw new IllegalStateException(
          "The %s of %s is not a pipe, since its Command redirects it".formatted(name, this));
    }
    return stream;
  }
}
