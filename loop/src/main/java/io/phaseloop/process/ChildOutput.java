package io.phaseloop.process;

import static java.util.Objects.requireNonNull;

import io.phaseloop.Promise;
import io.phaseloop.Resolvers;
import io.phaseloop.stream.Callback;
import io.phaseloop.stream.HighWaterMark;
import io.phaseloop.stream.ReadableStream;
import java.io.InputStream;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A child's standard output or error, which can be read before the child has started. */
final class ChildOutput extends ReadableStream<ByteBuffer> {
  /** The most that a child can leave behind in a pipe on Linux. */
  private static final int PIPE_BYTES = 1 << 20;

  private final Callback opened = beginOpening();
  private final Resolvers<Void> over = Promise.withResolvers();
  private @Nullable ReadableStream<ByteBuffer> pipe;
  private boolean asked;

  /** Whether the child exited before anyone read this. */
  private boolean leftUnread;

  ChildOutput() {
    super(HighWaterMark.bytes());
    onClose(() -> over.resolve(null));
  }

  void connect(InputStream in) {
    pipe = ReadableStream.from(in, PipeThreads::execute);
    pipe.pause();
    pipe.onData(this::arrived);
    pipe.onEnd(this::pushEnd);
    pipe.onError(this::pushError);
    opened.done();
  }

  /** The child never started, so this ends with no data. */
  void connectToNothing() {
    opened.done();
    pushEnd();
  }

  /**
   * Fulfilled when this has closed. If nobody is reading, what the child left is taken into the
   * buffer for a later reader, and only the pipe has to close.
   */
  Promise<Void> afterExit() {
    if (pipe == null) {
      read(0);
    } else if (!asked && !isDestroyed()) {
      leftUnread = true;
      pipe.onClose(() -> over.resolve(null));
      pipe.resume();
    }
    return over.promise();
  }

  @Override
  protected void doRead() {
    asked = true;
    if (pipe != null) {
      pipe.resume();
    }
  }

  @Override
  protected void doDestroy(@Nullable Throwable error, Callback done) {
    if (pipe == null || pipe.isClosed()) {
      done.done();
    } else {
      pipe.onClose(done::done);
      pipe.destroy();
    }
  }

  private void arrived(ByteBuffer chunk) {
    if (!push(chunk) && !(leftUnread && readableLength() <= PIPE_BYTES)) {
      requireNonNull(pipe).pause();
    }
  }
}
