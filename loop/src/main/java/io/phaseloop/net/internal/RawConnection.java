package io.phaseloop.net.internal;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.phaseloop.fs.internal.BorrowedFile;
import io.phaseloop.net.Socket;
import io.phaseloop.stream.Callback;
import io.phaseloop.stream.ReadableStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;

/**
 * The bytes of an accepted socket, for a protocol that does its own buffering. They bypass the
 * socket's stream, which still ends, closes and fails as usual. The loop's thread owns it.
 */
public abstract class RawConnection {
  /** What every {@link Socket} is, unseen by users. */
  public interface Provider {
    RawConnection takeOver(Reader reader);
  }

  /** Gets what the socket's stream would have got. */
  public interface Reader {
    /** The reader owns the buffer. For more, it calls {@code read()} on the channel. */
    void received(ByteBuf bytes);

    /** How much the next read may bring while bytes pour in, or 0 for the usual 64 KiB. */
    int largeReadBytes();

    void peerEnded();

    /** Whether it only waits for the peer to leave, so that a reset is no error. */
    boolean isFinished();

    /** The socket's {@code end} was called. It waits until the reader has nothing more to send. */
    void ending(Runnable proceed);

    /** The socket is destroyed, and closes its channel when this returns. */
    void closing();
  }

  /** Diverts a socket of a subclass of {@code Server}, before it has been read or written. */
  public static RawConnection take(Socket socket, Reader reader) {
    return ((Provider) socket).takeOver(reader);
  }

  /** Whether the socket's options let it be written after the peer's end. */
  public abstract boolean allowsHalfOpen();

  /** For reading, and for its allocator. */
  public abstract Channel channel();

  /**
   * Copies the first bytes of an array, and calls back once the kernel has them, which may be
   * inside this call.
   */
  public abstract void write(byte[] bytes, int size, Callback done);

  /**
   * Likewise for chunks of any size. Nothing else may be written until it has called back. If a
   * chunk is lent, none is touched after this call.
   */
  public abstract void write(List<ByteBuffer> chunks, boolean lent, Callback done);

  /** Whether {@link #borrow} may succeed. */
  public abstract boolean canSendFiles();

  /** For a {@code doTransfer}: the source's file, if this socket can send it with no copy. */
  public abstract Optional<BorrowedFile> borrow(ReadableStream<?> source);

  /** Sends a borrowed file, and calls back when that is done or the file is taken back. */
  public abstract void send(BorrowedFile file, Callback done);

  /** Destroys the socket with an error that is the peer's doing. */
  public abstract void drop(Throwable error);

  /** Makes the socket a stream again, which begins with these bytes. */
  public abstract void giveBack(ByteBuffer unread, boolean peerHasEnded);
}
