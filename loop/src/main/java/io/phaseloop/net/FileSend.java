package io.phaseloop.net;

import io.netty.channel.ChannelProgressiveFuture;
import io.netty.channel.ChannelProgressiveFutureListener;
import io.netty.channel.DefaultFileRegion;
import io.phaseloop.SystemException;
import io.phaseloop.fs.internal.BorrowedFile;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.support.Engines;
import io.phaseloop.stream.Callback;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Has the kernel move a file's bytes to a socket, with no copy. The loop's thread owns it. */
@SuppressWarnings("FutureReturnValueIgnored") // The listener has the outcome.
final class FileSend implements ChannelProgressiveFutureListener {
  /** The most that goes out before the rest of the loop gets a turn. */
  private static final int SLICE_BYTES = 2 * 1024 * 1024;

  private final Engine engine;
  private final Socket socket;
  private final BorrowedFile file;
  private final Callback done;
  private long countedOfSlice;
  private boolean over;

  FileSend(Engine engine, Socket socket, BorrowedFile file, Callback done) {
    this.engine = engine;
    this.socket = socket;
    this.file = file;
    this.done = done;
  }

  void start() {
    file.onRecall(this::recalled);
    sendSlice();
  }

  @Override
  public void operationProgressed(ChannelProgressiveFuture future, long progress, long total) {
    long bytes = progress - countedOfSlice;
    if (bytes > 0 && !over) {
      countedOfSlice = progress;
      file.advance(bytes);
      socket.transport().count(bytes);
    }
  }

  @Override
  public void operationComplete(ChannelProgressiveFuture future) {
    if (future.cause() != null) {
      failed(future.cause());
    } else if (file.remaining() == 0) {
      finish(null);
    } else {
      Engines.loopOf(engine).setImmediate(this::sendSlice);
    }
  }

  private void sendSlice() {
    if (!over) {
      countedOfSlice = 0;
      var channel = socket.channel();
      channel.writeAndFlush(new Slice(), channel.newProgressivePromise().addListener(this));
    }
  }

  private void failed(Throwable error) {
    if (!over && hasShrunk()) {
      socket.destroy(
          SystemException.of("EIO", "the file shrank while it was being sent", "sendfile", error)
              .withPath(file.path()));
    } else {
      socket.transport().failed(error, "sendfile");
    }
    finish(socket.reasonForUnwritten());
  }

  private boolean hasShrunk() {
    try {
      return file.channel().size() < file.position() + file.remaining();
    } catch (IOException unknown) {
      return false;
    }
  }

  /**
   * The file's stream wants its file back, as at a pause. It is still changing its state, so the
   * sink is told on the next tick.
   */
  private void recalled() {
    if (!over) {
      over = true;
      engine.nextTick(() -> done.done(socket.isDestroyed() ? socket.reasonForUnwritten() : null));
    }
  }

  private void finish(@Nullable Throwable error) {
    if (!over) {
      over = true;
      done.done(error);
    }
  }

  private final class Slice extends DefaultFileRegion {
    Slice() {
      super(file.channel(), file.position(), Math.min(file.remaining(), SLICE_BYTES));
    }

    /**
     * Netty cannot cancel a write. Once the transfer is over, this reports that nothing is left, so
     * Netty drops the write without touching the file.
     */
    @Override
    public long count() {
      return over ? transferred() : super.count();
    }

    @Override
    protected void deallocate() {
      // The stream closes the file, on the pool.
    }
  }
}
