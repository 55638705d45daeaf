package io.phaseloop.stream;

import static java.util.Objects.requireNonNull;

import io.phaseloop.Promise;
import io.phaseloop.ThrowingFunction;
import io.phaseloop.ThrowingRunnable;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A stage whose output is made from its input: Node's {@code Transform}. It takes no further input
 * while its output is at the mark. Make one from a lambda with {@link #of} or {@link #ofAsync}, or
 * extend it and implement {@link #doTransform}.
 *
 * <pre>{@code
 * Loop.run(
 *     loop ->
 *         Fs.createReadStream(file)
 *             .pipeThrough(TextStreams.lines())
 *             .pipeThrough(TransformStream.of((line, push) -> push.accept("Hello, " + line)))
 *             .pipeTo(WritableStream.of(System.out::println))
 *             .thenRun(() -> System.out.println("done")));
 * }</pre>
 *
 * @param <I> what is written
 * @param <O> what is read
 */
public abstract class TransformStream<I, O> extends DuplexStream<I, O> {
  private final Callback transformed = new Transformed();

  /** What to do when the output has room. */
  private @Nullable ThrowingRunnable continuation;

  /** The error of the publisher that feeds this stream, to follow the output made so far. */
  private @Nullable Throwable inputError;

  private boolean transforming;

  /** Whether the write in flight is transformed, and waits for room in the output. */
  private boolean held;

  /** Call it on a loop, to which the stream then belongs. */
  @SuppressWarnings("this-escape") // The callback is only stored.
  protected TransformStream(
      HighWaterMark<? super I> writableMark, HighWaterMark<? super O> readableMark) {
    super(writableMark, readableMark);
  }

  /**
   * Turns one chunk into any number of chunks, before it returns. A later push is an error: use
   * {@link TransformStream#ofAsync}.
   */
  @FunctionalInterface
  public interface Step<I, O> {
    void apply(I chunk, Consumer<O> push) throws Exception;
  }

  /** A stage that passes bytes on, with the default marks. */
  public static TransformStream<ByteBuffer, ByteBuffer> passThrough() {
    return passThrough(HighWaterMark.bytes());
  }

  /** A stage that passes chunks on, with this mark on each side. */
  public static <T> TransformStream<T, T> passThrough(HighWaterMark<? super T> mark) {
    return new TransformStream<T, T>(mark, mark) {
      @Override
      protected void doTransform(T chunk, Callback done) {
        // The write gave it a position of its own already.
        readSide.push(chunk);
        done.done();
      }
    };
  }

  /** A stage from a lambda, which buffers 16 chunks on each side. */
  public static <I, O> TransformStream<I, O> of(Step<I, O> step) {
    return of(HighWaterMark.objects(), HighWaterMark.objects(), step);
  }

  /** A stage from a lambda. */
  public static <I, O> TransformStream<I, O> of(
      HighWaterMark<? super I> writableMark,
      HighWaterMark<? super O> readableMark,
      Step<I, O> step) {
    requireNonNull(step, "step must not be null");
    return new TransformStream<I, O>(writableMark, readableMark) {
      private final Consumer<O> output = this::pushInStep;
      private boolean inStep;
      private boolean pushedLate;

      @Override
      protected void doTransform(I chunk, Callback done) throws Exception {
        inStep = true;
        try {
          step.apply(chunk, output);
        } finally {
          inStep = false;
        }
        done.done();
      }

      private void pushInStep(O chunk) {
        if (inStep && engine.inLoop()) {
          push(chunk);
        } else if (engine.inLoop()) {
          refuse(chunk);
        } else if (!engine.tryExecute(() -> refuse(chunk))) {
          throw latePush();
        }
      }

      /** The stream may have ended by now, and the error is then an uncaught one. */
      private void refuse(O chunk) {
        discard(chunk);
        if (!pushedLate) {
          pushedLate = true;
          failOrReport(latePush());
        }
      }
    };
  }

  private static IllegalStateException latePush() {
    return new IllegalStateException(
        "A step of TransformStream.of pushed after it had returned, or from another thread, so its"
            + " chunk is lost. Use TransformStream.ofAsync, and return a promise of the chunk");
  }

  /**
   * A stage that waits for one promise per chunk, and passes its value on unless that is null. It
   * buffers 16 chunks on each side.
   */
  public static <I, O> TransformStream<I, O> ofAsync(
      ThrowingFunction<? super I, ? extends Promise<? extends @Nullable O>> step) {
    requireNonNull(step, "step must not be null");
    return new TransformStream<I, O>(HighWaterMark.objects(), HighWaterMark.objects()) {
      @Override
      protected void doTransform(I chunk, Callback done) throws Exception {
        Promise<? extends @Nullable O> made =
            requireNonNull(step.apply(chunk), "The step returned null in place of a promise");
        made.whenSettled(
            result -> {
              if (result != null) {
                push(result);
              }
            },
            error -> {});
        done.after(made);
      }
    };
  }

  /**
   * Pushes the output for one chunk, now or later, and then calls back. An exception fails the
   * stream. A stage whose output can be far larger than its input stops when {@link #push} returns
   * false, and goes on in {@link #whenRoom}.
   */
  protected abstract void doTransform(I chunk, Callback done) throws Exception;

  /** Pushes what is left after the last chunk, and then calls back. */
  protected void doFlush(Callback done) throws Exception {
    done.done();
  }

  /**
   * Runs an action once the output is below its mark, never inside this call, and never if the
   * stream is destroyed first. One action may wait at a time. What it throws fails the stream.
   */
  protected final void whenRoom(ThrowingRunnable action) {
    engine.checkThread("whenRoom");
    if (continuation != null) {
      throw new IllegalStateException("whenRoom was called while another action is waiting");
    }
    continuation = requireNonNull(action, "action must not be null");
    if (isDestroyed()) {
      abandonWrite();
    } else {
      readSide.askAgain();
    }
  }

  @Override
  protected final void doWrite(I chunk, Callback done) {
    transforming = true;
    try {
      // A writer with a callback may reuse its buffer afterwards, while the step may have passed it
      // on. So copy it.
      doTransform(isWriteObserved() ? Chunks.copy(chunk) : chunk, transformed);
    } catch (Throwable thrown) {
      failOrReport(thrown);
      if (transforming) {
        transformed(thrown);
      }
    }
  }

  @Override
  protected final void doFinal(Callback done) throws Exception {
    if (inputError != null) {
      pushError(inputError);
      return;
    }
    doFlush(
        error -> {
          if (error == null) {
            pushEnd();
          }
          done.done(error);
        });
  }

  @Override
  protected final void doRead() {
    ThrowingRunnable action = continuation;
    if (action != null) {
      continuation = null;
      try {
        action.run();
      } catch (Throwable thrown) {
        failOrReport(thrown);
        if (transforming) {
          transformed(thrown);
        }
      }
    } else if (held) {
      held = false;
      writeSide.done();
    }
  }

  @Override
  protected final boolean endsWithItsInput() {
    return true;
  }

  /** Ends the input with an error, which takes the place of the flush. */
  final void endWith(Throwable error) {
    inputError = error;
    end();
  }

  @Override
  final void stopSides() {
    addError(inputError);
    super.stopSides();
    abandonWrite();
  }

  /** Room will never come, so the write that waits for it is answered now. */
  private void abandonWrite() {
    boolean interrupted = continuation != null && transforming;
    continuation = null;
    if (held) {
      held = false;
      engine.nextTick(writeSide::done);
    } else if (interrupted) {
      engine.nextTick(() -> transformed(StreamException.destroyed("write", error())));
    }
  }

  /**
   * The callback of {@link #doTransform}. It is a class because a lambda's extra frames keep the
   * JIT from inlining a whole stage.
   */
  private final class Transformed implements Callback {
    @Override
    public void done() {
      if (transforming && engine.inLoop() && readSide.buffer.isEmpty()) {
        transforming = false;
        writeSide.succeed();
      } else {
        transformed(null);
      }
    }

    @Override
    public void done(@Nullable Throwable error) {
      transformed(error);
    }

    @Override
    public void after(Promise<?> step) {
      awaitBeforeClose(step, this);
    }
  }

  private void transformed(@Nullable Throwable error) {
    engine.checkThread("The callback of doTransform");
    if (!transforming) {
      destroy(StreamException.multipleCallback("doTransform"));
      return;
    }
    transforming = false;
    if (error != null || readSide.hasRoom() || readSide.isEndPushed() || isDestroyed()) {
      writeSide.done(error);
    } else {
      held = true;
      readSide.askAgain();
    }
  }
}
