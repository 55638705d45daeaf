package io.phaseloop.fs;

import io.phaseloop.Registration;
import io.phaseloop.ThrowingSupplier;
import io.phaseloop.internal.engine.Listener;
import io.phaseloop.internal.engine.Listeners;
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
              if (!stream.isDestroyed()) {
                listeners.emitOrReport(file.engine, open);
              }
              opened.done();
            },
            opened::done);
  }

  Registration add(Runnable listener) {
    return listeners.add(file.engine, "onOpen", Listener.of(listener))::remove;
  }
}
