package io.phaseloop.process;

import io.phaseloop.SystemException;
import java.io.IOException;
import java.io.OutputStream;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** A child's standard input, which can be written before the child has started. For the pool. */
final class ChildInput extends CodedOutput {
  private final CompletableFuture<Launch> launch;

  ChildInput(CompletableFuture<Launch> launch) {
    this.launch = launch;
  }

  @Override
  OutputStream target() throws IOException {
    try {
      return launch.join().stdin();
    } catch (CompletionException neverStarted) {
      throw new IOException(neverStarted.getCause());
    }
  }

  /** The JDK words it in several ways, depending on whether it has noticed the exit. */
  @Override
  SystemException coded(IOException error) {
    return SystemException.of("EPIPE", "write", error);
  }

  @Override
  public void close() {
    try {
      target().close();
    } catch (IOException ignored) {
      // Each write was flushed, so this can only repeat an error that has been reported.
    }
  }
}
