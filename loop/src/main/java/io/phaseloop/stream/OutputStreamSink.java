package io.phaseloop.stream;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** An output stream, written and closed on an executor. */
final class OutputStreamSink extends AbstractWritableStream<ByteBuffer> {
  private final OutputStream out;
  private final Executor executor;

  OutputStreamSink(OutputStream out, Executor executor) {
    super(HighWaterMark.bytes());
    this.out = out;
    this.executor = executor;
  }

  @Override
  protected void doWrite(ByteBuffer chunk, Callback done) {
    doWritev(List.of(chunk), done);
  }

  @Override
  protected void doWritev(List<ByteBuffer> chunks, Callback done) {
    done.after(BlockingCalls.run(executor, () -> writeOut(chunks)));
  }

  /** It does not wait for a write in flight, since closing is what ends one that is stuck. */
  @Override
  protected void doDestroy(@Nullable Throwable error, Callback done) {
    done.after(BlockingCalls.close(executor, out));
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
