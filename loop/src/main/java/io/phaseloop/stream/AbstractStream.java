package io.phaseloop.stream;

import static java.util.Objects.requireNonNull;

import io.phaseloop.AbortSignal;
import io.phaseloop.CodedError;
import io.phaseloop.Promise;
import io.phaseloop.Registration;
import io.phaseloop.Timer;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Listener;
import io.phaseloop.internal.engine.Listeners;
import io.phaseloop.internal.util.MemberList;
import io.phaseloop.internal.util.Scope;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What every stream shares: opening, closing and listeners. Extend {@link ReadableStream}, {@link
 * AbstractWritableStream}, {@link DuplexStream} or {@link TransformStream}. The loop's thread owns
 * it, and runs every {@code do} method.
 */
public abstract sealed class AbstractStream implements LoopStream
    permits ReadableStream, AbstractWritableStream {
  final Engine engine;

  /** What the {@code do} methods see of async locals, whoever causes them to run. */
  final @Nullable Scope scope;

  /** How many pipes, subscribers and promises will pass an error on. */
  int errorTakers;

  // All made on first use: a server holds thousands of idle streams.
  private @Nullable Listeners<AbstractStream> @Nullable [] listeners;
  private @Nullable Listeners<Throwable> errorListeners;
  private @Nullable MemberList<OutcomeWatch> watches;

  /** Written by the loop, and read by a publisher's thread too. */
  private volatile @Nullable Listeners<Object> discardListeners;

  private @Nullable Throwable error;
  private @Nullable Timer grace;

  /** How many writes or steps are under way that the close event waits for. */
  private int promisedSteps;

  private boolean opening;
  private boolean destroyed;
  private boolean released;
  private boolean closeQueued;
  private boolean closed;

  AbstractStream() {
    this.engine = Engine.require("A new stream");
    this.scope = engine.scope();
    engine.noteOrigin(this);
  }

  /**
   * Releases the resource. It runs once, at once when the stream is destroyed or has passed all of
   * its data, so possibly inside {@code push} or with a read or write in flight; but never while
   * the stream is opening. A failure here fails a stream that had succeeded.
   *
   * @param error why the stream is destroyed, or null
   */
  protected void doDestroy(@Nullable Throwable error, Callback done) throws Exception {
    done.done();
  }

  /**
   * Takes an error that nothing else handles. By default it fails the request or the connection
   * whose handler made the stream, or else becomes an uncaught exception.
   */
  protected void unhandledError(Throwable error) {
    engine.report(error, scope);
  }

  /**
   * For a constructor whose resource is not ready yet: no {@code do} method runs until the result
   * is called. Writes are buffered meanwhile. An error destroys the stream.
   */
  protected final Callback beginOpening() {
    opening = true;
    return this::opened;
  }

  /**
   * For a constructor whose resource is released when the loop ends. If that cuts the stream off,
   * it then closes with {@code ERR_STREAM_PREMATURE_CLOSE}, without waiting for {@link #doDestroy}.
   */
  protected final void closeWithLoop() {
    LoopEnd loopEnd =
        new LoopEnd(engine) {
          @Override
          void cutOff(Throwable reason) {
            if (!engine.lifecycle().ranOutOfWork()) {
              closeAtOnce(reason);
            }
          }
        };
    loopEnd.open();
    onClose(loopEnd::release);
  }

  /** Whether a listener, a pipe or a promise would notice the stream ending or closing. */
  protected final boolean isObserved() {
    return listeners != null || watches != null;
  }

  @Override
  public final void destroy() {
    destroy(null);
  }

  @Override
  public final void destroy(@Nullable Throwable error) {
    engine.checkThread("destroy");
    engine.faults().handedOn(error);
    if (destroyed) {
      addError(error);
      return;
    }
    destroyed = true;
    this.error = error;
    if (error instanceof CodedError) {
      engine.explain(error, this);
    }
    stopSides();
    if (!opening) {
      release();
    }
  }

  @Override
  public final void abortOn(AbortSignal signal) {
    requireNonNull(signal, "signal must not be null");
    engine.checkThread("abortOn");
    if (signal.isAborted()) {
      destroy(signal.reason());
    } else if (!destroyed) {
      onClose(signal.onAbort(this::destroy)::remove);
    }
  }

  @Override
  public final Promise<Void> finished() {
    engine.checkThread("finished");
    return OutcomeWatch.promise(this, OutcomeWatch.Goal.BOTH_SIDES);
  }

  @Override
  public final boolean isDestroyed() {
    return destroyed;
  }

  @Override
  public final boolean isClosed() {
    return closed;
  }

  @Override
  public final @Nullable Throwable error() {
    return error;
  }

  @Override
  public final Registration onError(Consumer<? super Throwable> listener) {
    checkListener(listener);
    if (errorListeners == null) {
      errorListeners = new Listeners<>();
    }
    return errorListeners.add(engine, "onError", listener)::remove;
  }

  @Override
  public final Registration onClose(Runnable listener) {
    return on(StreamEvent.CLOSE, listener);
  }

  @Override
  public final Registration onDiscard(Consumer<Object> listener) {
    checkListener(listener);
    Listeners<Object> existing = discardListeners;
    Listeners<Object> all = existing == null ? new Listeners.Shared<>() : existing;
    discardListeners = all;
    return all.add(engine, "onDiscard", listener)::remove;
  }

  /** Whether the readable side, if there is one, has emitted its end. */
  abstract boolean isReadDone();

  /** Whether the writable side, if there is one, has finished. */
  abstract boolean isWriteDone();

  /** Lets the sides go on, now that the stream is open. */
  abstract void startSides();

  /** Drops what the sides hold, now that the stream is destroyed. */
  abstract void stopSides();

  final boolean isOpening() {
    return opening;
  }

  /** One side has passed all of its data. */
  final void sideDone() {
    if (isReadDone() && isWriteDone()) {
      destroy();
    }
    tellWatches();
  }

  /** For an exception from users' code, which must not be lost if the stream has gone already. */
  @SuppressWarnings("ReferenceEquality") // The very error that destroyed it is reported already.
  final void failOrReport(Throwable thrown) {
    if (!destroyed) {
      destroy(thrown);
    } else if (thrown != error) {
      unhandledError(thrown);
    }
  }

  /** Keeps a further error with the one that the stream has failed with, if it has. */
  final void addError(@Nullable Throwable further) {
    if (error != null && further != null) {
      StreamException.attach(error, further);
    }
  }

  /**
   * Calls {@code done} with the outcome of a write's or a step's promise, and holds back the close
   * event until then.
   */
  final void awaitBeforeClose(Promise<?> step, Callback done) {
    promisedSteps++;
    step.whenSettled(value -> stepSettled(done, null), failure -> stepSettled(done, failure));
  }

  private void stepSettled(Callback done, @Nullable Throwable failure) {
    promisedSteps--;
    if (destroyed && error == null && !closeQueued) {
      error = failure;
    }
    try {
      done.done(failure);
    } finally {
      if (released && promisedSteps == 0) {
        queueClose();
      }
    }
  }

  final MemberList.Entry<OutcomeWatch> addWatch(OutcomeWatch watch) {
    if (watches == null) {
      watches = new MemberList<>();
    }
    return watches.add(watch);
  }

  // An array by ordinal is smaller than an EnumMap, and is private.
  @SuppressWarnings({"unchecked", "EnumOrdinal"})
  final Registration on(StreamEvent event, Runnable listener) {
    checkListener(listener);
    if (listeners == null) {
      listeners = (Listeners<AbstractStream>[]) new Listeners<?>[StreamEvent.COUNT];
    }
    Listeners<AbstractStream> ofEvent = listeners[event.ordinal()];
    if (ofEvent == null) {
      ofEvent = new Listeners<>();
      listeners[event.ordinal()] = ofEvent;
    }
    return ofEvent.add(engine, "Adding a listener", Listener.of(listener))::remove;
  }

  @SuppressWarnings("EnumOrdinal") // As in on().
  final void emit(StreamEvent event) {
    if (listeners != null) {
      tell(listeners[event.ordinal()], this);
    }
  }

  @SuppressWarnings("EnumOrdinal") // As in on().
  final boolean hasListener(StreamEvent event) {
    Listeners<AbstractStream> ofEvent = listeners == null ? null : listeners[event.ordinal()];
    return ofEvent != null && !ofEvent.isEmpty();
  }

  /** Any thread. */
  final void discard(Object chunk) {
    Listeners<Object> all = discardListeners;
    try {
      if (all != null) {
        all.emit(chunk);
      }
    } catch (Throwable thrown) {
      engine.tryExecute(() -> unhandledError(thrown));
    }
  }

  /** Calls a user's callback, whose exception must not break the stream's own steps. */
  final void call(Callback callback, @Nullable Throwable outcome) {
    try {
      callback.done(outcome);
    } catch (Throwable thrown) {
      unhandledError(thrown);
    }
  }

  /**
   * Call it before a list of listeners is made on first use, which only the loop's thread may do.
   */
  final void checkListener(Object listener) {
    engine.checkThread("Adding a listener to a stream");
    Listener.checked(listener);
  }

  private <V> boolean tell(@Nullable Listeners<V> ofEvent, V value) {
    try {
      return ofEvent != null && ofEvent.emit(value, scope);
    } catch (Throwable thrown) {
      unhandledError(thrown);
      return true;
    }
  }

  private void opened(@Nullable Throwable failure) {
    engine.checkThread("The callback of beginOpening");
    if (!opening) {
      failOrReport(StreamException.multipleCallback("beginOpening"));
      return;
    }
    opening = false;
    if (destroyed) {
      addError(failure);
      release();
    } else if (failure != null) {
      destroy(failure);
    } else {
      startSides();
    }
  }

  private void release() {
    Scope outer = engine.enterScope(scope);
    try {
      doDestroy(error, this::released);
    } catch (Throwable thrown) {
      if (released) {
        unhandledError(thrown);
      } else {
        released(thrown);
      }
    } finally {
      engine.enterScope(outer);
    }
  }

  private void closeAtOnce(Throwable reason) {
    destroy(reason);
    if (opening) {
      opened(null);
    }
    released(null);
  }

  private void released(@Nullable Throwable failure) {
    engine.checkThread("The callback of doDestroy");
    if (released) {
      return;
    }
    released = true;
    if (error == null) {
      error = failure;
    } else {
      addError(failure);
    }
    if (promisedSteps == 0 || engine.lifecycle().isClosing()) {
      queueClose();
    } else {
      grace = WriteGracePeriod.start(error, this::queueClose);
    }
  }

  /**
   * If the close event is waiting for a write, restarts the {@link WriteGracePeriod} with the
   * length that suits a newer reason.
   */
  final void restartGrace(Throwable reason) {
    if (grace != null && !closeQueued && !engine.lifecycle().isClosing()) {
      WriteGracePeriod.cancel(grace);
      grace = WriteGracePeriod.start(reason, this::queueClose);
    }
  }

  private void queueClose() {
    if (!closeQueued) {
      closeQueued = true;
      WriteGracePeriod.cancel(grace);
      engine.nextTick(this::close);
    }
  }

  private void close() {
    if (engine.lifecycle().ranOutOfWork()) {
      closed = true;
      return; // As in Node, a program that has run to its end hears nothing after its exit.
    }
    if (error != null && !tell(errorListeners, error) && errorTakers == 0) {
      unhandledError(error);
    }
    closed = true;
    emit(StreamEvent.CLOSE);
    tellWatches();
    listeners = null;
    errorListeners = null;
  }

  private void tellWatches() {
    if (watches != null) {
      for (OutcomeWatch watch : watches.snapshot()) {
        watch.check();
      }
    }
  }
}
