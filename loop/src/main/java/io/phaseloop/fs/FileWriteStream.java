package io.phaseloop.fs;

import io.phaseloop.Registration;
import io.phaseloop.stream.AbstractWritableStream;
import io.phaseloop.stream.Callback;
import io.phaseloop.stream.HighWaterMark;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A sink that writes a file, from {@link Fs#createWriteStream}. It opens the file at once. A
 * write's callback comes when the system has taken all of its bytes. The file is closed after the
 * finish event, and a failure of that is the stream's error; {@code finished()} and {@code pipeTo}
 * wait for it.
 */
public final class FileWriteStream extends AbstractWritableStream<ByteBuffer> {
  private final OpenFile file;
  private final OpenEvent opening;
  private final boolean syncs;
  private long bytesWritten;

  FileWriteStream(OpenFile file, WriteOptions options) {
    super(HighWaterMark.bytes(options.highWaterMark));
    this.file = file;
    this.syncs = options.sync;
    opening = new OpenEvent(file);
    opening.open(
        this,
        beginOpening(),
        () -> {
          options.throwIfAborted(); // Opening would empty the file.
          return options.open(file.path);
        });
    if (options.signal != null) {
      abortOn(options.signal);
    }
  }

  public Path path() {
    return file.path;
  }

  /** How many bytes the system has taken. */
  public long bytesWritten() {
    return bytesWritten;
  }

  /** Listens for the file being open: Node's {@code open} and {@code ready}. */
  public Registration onOpen(Runnable listener) {
    return opening.add(listener);
  }

  @Override
  protected void doWrite(ByteBuffer chunk, Callback done) {
    doWritev(List.of(chunk), done);
  }

  @Override
  protected void doWritev(List<ByteBuffer> chunks, Callback done) {
    long size = Transfers.sizeOf(chunks);
    file.change("write", channel -> Transfers.writeAll(channel, chunks))
        .whenSettled(
            written -> {
              bytesWritten += size;
              done.done();
            },
            done::done);
  }

  @Override
  protected void doFinal(Callback done) {
    if (syncs) {
      done.after(file.change("fsync", channel -> channel.force(true)));
    } else {
      done.done();
    }
  }

  @Override
  protected void doDestroy(@Nullable Throwable error, Callback done) {
    done.after(file.cutOff());
  }
}
