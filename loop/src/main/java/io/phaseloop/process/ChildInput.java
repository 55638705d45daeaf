package io.phaseloop.process;

import io.phaseloop.SystemException;
import java.io.IOException;
import java.io.OutputStream;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** A child's standard input, which can be written before the child has started. It blocks. */
final class ChildInput extends OutputStream {
  private final CompletableFuture<StartedProcess> startedProcess;

  ChildInput(CompletableFuture<StartedProcess> startedProcess) {
    this.startedProcess = startedProcess;
  }

  @Override
  public void write(int value) throws IOException {
    write(new byte[] {(byte) value}, 0, 1);
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    try {
      OutputStream out = target();
      out.write(bytes, offset, length);
      out.flush();
    } catch (IOException e) {
      // The JDK words it in several ways, depending on whether it has noticed the exit.
      throw SystemException.of("EPIPE", "write", e);
    }
  }

  @Override
  public void close() {
    try {
      target().close();
    } catch (IOException ignored) {
      // Each write was flushed, so this can only repeat an error that has been reported.
    }
  }

  private OutputStream target() throws IOException {
    try {
      return startedProcess.join().stdin();
    } catch (CompletionException neverStarted) {
      throw new IOException(neverStarted.getCause());
    }
  }
}
