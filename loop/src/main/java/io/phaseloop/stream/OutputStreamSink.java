package io.phaseloop.stream;

import io.phaseloop.Timer;
import io.phaseloop.internal.engine.FinalWrites;
import io.phaseloop.internal.engine.Handle;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** An output stream, written and closed on an executor. */
final class OutputStreamSink extends AbstractWritableStream<ByteBuffer> implements ByteSink {
  private final OutputStream out;
  private final Executor executor;

  /**
   * Open only while the output stream is being called, so that a forgotten, idle sink can be
   * garbage collected.
   */
  private final Handle busy =
      new Handle(engine) {
        @Override
        protected void closing(FinalWrites finalWrites) {
          OutputStreamSink.this.closing(finalWrites);
        }

        @Override
        protected void abandon() {
          closeIfDue();
        }
      };

  private long writesDone;
  private boolean writing;

  /** The callback of {@code doDestroy}, until the output stream is told to close. */
  private @Nullable Callback closeDue;

  private @Nullable Timer grace;

  OutputStreamSink(OutputStream out, Executor executor) {
    super(HighWaterMark.bytes());
    this.out = out;
    this.executor = executor;
    busy.setReferenced(false);
  }

  /** The output stream may be a file, so a closing loop waits for a sink that has been ended. */
  void closing(FinalWrites finalWrites) {
    if (isInputComplete()) {
      finalWrites.until(this::isClosed, () -> writesDone);
    }
  }

  @Override
  protected void doWrite(ByteBuffer chunk, Callback done) {
    doWritev(List.of(chunk), done);
  }

  @Override
  protected void doWritev(List<ByteBuffer> chunks, Callback done) {
    writing = true;
    busy.open();
    Callback written =
        error -> {
          writing = false;
          writesDone++;
          busy.release();
          done.done(error);
          closeIfDue();
        };
    written.after(BlockingCalls.run(executor, () -> writeOut(chunks)));
  }

  /** A write in flight is waited for only briefly, since closing is what ends one that is stuck. */
  @Override
  protected void doDestroy(@Nullable Throwable error, Callback done) {
    closeDue = done;
    if (writing && !engine.lifecycle().isClosing()) {
      grace = WriteGracePeriod.start(null, this::closeIfDue);
    } else {
      closeIfDue();
    }
  }

  private void closeIfDue() {
    Callback done = closeDue;
    if (done != null) {
      closeDue = null;
      WriteGracePeriod.cancel(grace);
      busy.open();
      done.after(BlockingCalls.close(executor, out).andFinally(busy::release));
    }
  }

  @SuppressWarnings("ByteBufferBackingArray") // The offset is applied.
  private void writeOut(List<ByteBuffer> chunks) throws IOException {
    for (ByteBuffer chunk : chunks) {
      ByteBuffer bytes = chunk.hasArray() ? chunk : Chunks.copy(chunk);
      out.write(bytes.array(), bytes.arrayOffset() + bytes.position(), bytes.remaining());
    }
    out.flush();
    if (out instanceof PrintStream quiet && quiet.checkError()) {
      throw new IOException("The PrintStream could not be written; it does not say why");
    }
  }
}
