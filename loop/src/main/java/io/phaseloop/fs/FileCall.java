package io.phaseloop.fs;

import static java.util.Objects.requireNonNull;

import io.phaseloop.SystemException;
import io.phaseloop.ThrowingRunnable;
import io.phaseloop.ThrowingSupplier;
import io.phaseloop.internal.util.Operation;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.NonReadableChannelException;
import java.nio.channels.NonWritableChannelException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Names a blocking call, and turns its failure into Node's error. It runs in the pool. */
record FileCall(String operation, Path path, @Nullable Path destination) implements Operation {
  FileCall {
    requireNonNull(path, "path must not be null");
  }

  FileCall(String operation, Path path) {
    this(operation, path, null);
  }

  static FileCall between(String operation, Path path, Path destination) {
    return new FileCall(
        operation, path, requireNonNull(destination, "destination must not be null"));
  }

  <T extends @Nullable Object> T get(ThrowingSupplier<T> call) throws Exception {
    try {
      return call.get();
    } catch (IOException
        | UncheckedIOException
        | DirectoryIteratorException
        | UnsupportedOperationException e) {
      throw failure(e);
    } catch (NonReadableChannelException | NonWritableChannelException e) {
      throw located(SystemException.of("EBADF", operation, e));
    }
  }

  void run(ThrowingRunnable call) throws Exception {
    get(
        () -> {
          call.run();
          return true;
        });
  }

  SystemException failure(String code) {
    return located(SystemException.of(code, operation));
  }

  SystemException failure(String code, String description) {
    return located(SystemException.of(code, description, operation, null));
  }

  SystemException failure(Exception cause) {
    if (cause instanceof SystemException coded) {
      return coded;
    }
    SystemException error = SystemException.from(cause, operation);
    String plainer = plainerCode(error.code());
    return located(plainer == null ? error : SystemException.of(plainer, operation, cause));
  }

  private SystemException located(SystemException error) {
    SystemException named = error.withPath(path);
    return destination == null ? named : named.withDestination(destination);
  }

  /**
   * Windows reports a directory as "access denied" and a path through a file as "not found", and a
   * translated message says nothing at all. A look at the path gives the same code everywhere.
   */
  private @Nullable String plainerCode(String code) {
    boolean vague = code.equals("UNKNOWN");
    if ((vague || code.equals("EACCES")) && operation.equals("open") && Files.isDirectory(path)) {
      return "EISDIR";
    }
    if (vague || code.equals("ENOENT")) {
      for (Path above = path.getParent(); above != null; above = above.getParent()) {
        if (Files.exists(above)) {
          return Files.isDirectory(above) ? null : "ENOTDIR";
        }
      }
    }
    return null;
  }
}
