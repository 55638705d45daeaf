package io.phaseloop.fs;

import io.phaseloop.Registration;
import io.phaseloop.ThrowingSupplier;
import io.phaseloop.internal.engine.Listener;
import io.phaseloop.internal.engine.Listeners;
import io.phaseloop.stream.Callback;
import io.phaseloop.stream.LoopStream;
import java.nio.channels.FileChannel;
import java.util.function.Predicate;

/** Opens a stream's file, and tells its listeners. The loop's thread owns it. */
final class OpenEvent {
  private final Listeners<OpenFile> listeners = new Listeners<>();
  private final OpenFile file;

  OpenEvent(OpenFile file) {
    this.file = file;
  }

  /** See {@link OpenFile#open(ThrowingSupplier, Predicate)}. */
  void open(
      LoopStream stream,
      ThrowingSupplier<FileChannel> opener,
      Predicate<FileChannel> firstUse,
      Callback opened) {
    file.open(opener, firstUse)
        .whenSettled(
            open -> {
              if (!stream.isDestroyed()) {
                listeners.emitOrReport(file.engine, open);
              }
              opened.done();
            },
            opened::done);
  }

  boolean hasListeners() {
    return !listeners.isEmpty();
  }

  Registration add(Runnable listener) {
    return listeners.add(file.engine, "onOpen", Listener.of(listener))::remove;
  }
}
