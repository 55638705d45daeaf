package io.phaseloop.fs;

import io.phaseloop.CodedError;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Handle;
import io.phaseloop.stream.Callback;
import io.phaseloop.stream.HighWaterMark;
import io.phaseloop.stream.ReadableStream;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * The changes to a file or a directory, from {@link Fs#watch}. It belongs to its loop, and keeps
 * that alive until it is closed, unless you {@link #unref()} it. It holds 4,096 unread changes, and
 * after those one {@link FileChange.Kind#OVERFLOW}. It ends if the directory is deleted.
 */
public final class FileWatcher extends ReadableStream<FileChange> implements AutoCloseable {
  private final Engine engine;
  private final FileCall call;
  private final ChangeQueue queue;
  private final Handle handle;
  private boolean ended;

  FileWatcher(Engine engine, FileCall call, boolean recursive) {
    super(HighWaterMark.objects(1));
    this.engine = engine;
    this.call = call;
    this.queue = new ChangeQueue(call.path(), recursive, () -> engine.tryExecute(this::doRead));
    this.handle =
        new Handle(engine) {
          @Override
          public String describe() {
            return "watch of " + call.path();
          }

          @Override
          protected void abandon() {
            try {
              queue.stop();
            } catch (IOException e) {
              engine.report(call.failure(e));
            }
          }
        };
    handle.open();
    closeWithLoop();
    try {
      queue.start();
    } catch (IOException | DirectoryIteratorException | UnsupportedOperationException e) {
      destroy(call.failure(e));
    }
  }

  /**
   * Stops watching, and ends the stream, so that its consumer finishes with no error. Changes that
   * are still waiting are dropped.
   */
  @Override
  public void close() {
    engine.checkThread("FileWatcher.close");
    end(null);
  }

  /** Has the watcher keep its loop alive, as it does at first. */
  public FileWatcher ref() {
    engine.checkThread("FileWatcher.ref");
    handle.setReferenced(true);
    return this;
  }

  /** Lets the loop end while it is still watching. */
  public FileWatcher unref() {
    engine.checkThread("FileWatcher.unref");
    handle.setReferenced(false);
    return this;
  }

  public Path path() {
    return call.path();
  }

  @Override
  public String toString() {
    return "FileWatcher[" + path() + "]";
  }

  @Override
  protected void doRead() {
    if (ended || isDestroyed()) {
      return;
    }
    FileChange change = queue.poll();
    if (change != null) {
      push(change);
    } else if (queue.isOver()) {
      end(queue.failure());
    }
  }

  @Override
  protected void doDestroy(@Nullable Throwable error, Callback done) throws Exception {
    stop();
    done.done();
  }

  /** A watch has no end of its own, so nothing is lost if its loop closes first. */
  @Override
  protected void unhandledError(Throwable error) {
    if (!engine.lifecycle().isClosing()
        || !CodedError.hasCode(error, "ERR_STREAM_PREMATURE_CLOSE")) {
      super.unhandledError(error);
    }
  }

  private void end(@Nullable Exception failure) {
    if (ended || isDestroyed()) {
      return;
    }
    ended = true;
    try {
      stop();
    } catch (IOException e) {
      failure = failure == null ? e : failure;
    }
    if (failure == null) {
      pushEnd();
    } else {
      pushError(call.failure(failure));
    }
  }

  private void stop() throws IOException {
    handle.release();
    queue.stop();
  }
}
