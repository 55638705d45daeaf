package io.phaseloop.fs;

import static java.util.Objects.requireNonNull;

import io.phaseloop.Registration;
import io.phaseloop.ThrowingSupplier;
import io.phaseloop.internal.util.Listeners;
import io.phaseloop.stream.Callback;
import io.phaseloop.stream.LoopStream;
import java.nio.channels.FileChannel;

/** Opens a stream's file, and tells its listeners. The loop's thread owns it. */
final class OpenEvent {
  private final Listeners<OpenFile> listeners = new Listeners<>();
  private final OpenFile file;

  OpenEvent(OpenFile file) {
    this.file = file;
  }

  void open(LoopStream stream, Callback opened, ThrowingSupplier<FileChannel> opener) {
    file.open(opener)
        .whenSettled(
            open -> {
              try {
                if (!stream.isDestroyed()) {
                  listeners.emit(open);
                }
              } catch (Throwable thrown) {
                file.engine.report(thrown);
              }
              opened.done();
            },
            opened::done);
  }

  Registration add(Runnable listener) {
    file.engine.checkThread("onOpen");
    requireNonNull(listener, "listener must not be null");
    return listeners.add(open -> listener.run())::remove;
  }
}
