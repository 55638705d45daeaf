package io.phaseloop.stream;

import io.phaseloop.AbortSignal;
import io.phaseloop.Promise;
import io.phaseloop.Registration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The life of any stream: it closes once, by itself when all of its data has passed, or earlier
 * when it is destroyed or fails.
 *
 * <p>A stream belongs to the loop that made it. Its methods throw {@link IllegalStateException} on
 * another thread, except those that only report its state, which are meaningful only on the loop.
 */
public sealed interface LoopStream permits AbstractStream, WritableStream {
  /**
   * Closes the stream now and drops what it has buffered. No chunk follows this call. The close
   * event comes once the resource is released, on a later tick. A second call does nothing.
   *
   * <p>The close event also waits for the promise of a write or a step that is under way, as in
   * {@code ofAsync}. It waits a minute at most, and a second if there is no error, or an abort or a
   * timeout.
   */
  void destroy();

  /**
   * Like {@link #destroy()}, with an error event before the close event unless it is null. A later
   * error is attached to the first as a suppressed one.
   */
  void destroy(@Nullable Throwable error);

  /** Destroys the stream with the signal's reason, if the signal aborts before it closes. */
  void abortOn(AbortSignal signal);

  /**
   * Settles when the stream has closed: fulfilled if all of its data had passed, otherwise rejected
   * with its error, or with {@code ERR_STREAM_PREMATURE_CLOSE}. It handles the stream's error.
   */
  Promise<Void> finished();

  /** True from the moment of {@code destroy}, also when the stream has called that itself. */
  boolean isDestroyed();

  /** True from the close event on. */
  boolean isClosed();

  /** The error that the stream was destroyed with, if any. */
  @Nullable Throwable error();

  /**
   * Listens for the stream's one error. An error that no listener, pipe, subscriber or promise
   * handles is an uncaught exception of the loop.
   */
  Registration onError(Consumer<? super Throwable> listener);

  /** Listens for the stream's last event. */
  Registration onClose(Runnable listener);

  /**
   * Listens for chunks that the stream drops: those buffered when it is destroyed, and those that
   * reach it later. It is the place to release what they hold. What a publisher sends unasked, or
   * after the loop has ended, is reported on that publisher's thread.
   */
  Registration onDiscard(Consumer<Object> listener);
}
