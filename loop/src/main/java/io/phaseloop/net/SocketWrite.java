package io.phaseloop.net;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.phaseloop.stream.Callback;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.NotYetConnectedException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One batch of chunks on its way to the kernel, a slice at a time. A heap chunk is copied into
 * pooled buffers, and a large direct one goes out uncopied. The loop's thread owns it.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Listeners have the outcomes that matter.
final class SocketWrite implements Runnable {
  /** The size of the copy that one socket's write holds, however large the chunk. */
  private static final int SLICE_BYTES = 64 * 1024;

  /**
   * A rest this small leaves with the slice before it, so that a chunk and its framing take one
   * system call. It has a buffer of its own, since the pool rounds large ones up to a power of two.
   */
  private static final int FRAMING_BYTES = 1024;

  /** The most of a direct chunk that is handed to the kernel at once. */
  private static final int UNCOPIED_BYTES = 256 * 1024;

  /**
   * How much is written without a wait before the rest of the loop gets a turn. It is more than a
   * kernel buffers, so only a peer that keeps up with an endless source meets it.
   */
  private static final int BURST_BYTES = 8 * 1024 * 1024;

  private final SocketTransport transport;
  private final Callback done;
  private List<ByteBuffer> chunks;
  private int next;
  private long bytesLeft;

  /** Whether a chunk's memory goes back to its source as soon as {@link #run} returns. */
  private boolean lent;

  SocketWrite(SocketTransport transport, List<ByteBuffer> chunks, boolean lent, Callback done) {
    this.transport = transport;
    this.chunks = chunks;
    this.lent = lent;
    this.done = done;
    for (int i = 0; i < chunks.size(); i++) {
      bytesLeft += chunks.get(i).remaining();
    }
  }

  @Override
  public void run() {
    boolean complete;
    try {
      complete = writeSlices();
    } catch (IOException | NotYetConnectedException | OutOfMemoryError failure) {
      fail(failure);
      return;
    }
    if (complete) {
      done.done();
    }
  }

  /** Returns false if the write has failed, or goes on later. */
  private boolean writeSlices() throws IOException {
    while (bytesLeft > 0) {
      if (transport.burstBytes >= BURST_BYTES) {
        prepareToWait();
        transport.loop().setImmediate(this);
        return false;
      }
      if (!trySendInPlace() && !sendSlice()) {
        return false;
      }
    }
    return true;
  }

  /** Returns whether the kernel has taken some of the next chunk from where it is. */
  private boolean trySendInPlace() throws IOException {
    ByteBuffer first = chunks.get(next);
    int size = sizeInPlace(first);
    if (size == 0 || isFraming(bytesLeft - size)) {
      return false;
    }
    int sent = transport.trySend(first, size);
    skip(first, sent);
    count(sent);
    return sent > 0;
  }

  /** Returns whether the kernel has taken all of the slice at once. */
  private boolean sendSlice() {
    ByteBuf slice = slice();
    long rest = bytesLeft - slice.readableBytes();
    int size = (int) (isFraming(rest) ? bytesLeft : slice.readableBytes());
    if (isFraming(rest)) {
      transport.channel.write(slice); // If it fails, so does the rest.
      slice = copy((int) rest);
    }
    ChannelFuture sent = transport.send(slice);
    if (sent.isDone()) {
      return sent(size, sent.cause());
    }
    prepareToWait();
    sent.addListener(
        future -> {
          if (sent(size, future.cause())) {
            run();
          }
        });
    return false;
  }

  private void prepareToWait() {
    transport.burstBytes = 0;
    if (lent) {
      lent = false;
      chunks = chunks.subList(next, chunks.size()).stream().map(SocketWrite::heapCopy).toList();
      next = 0;
    } else if (2 * next >= chunks.size()) {
      // A peer that does not read must not make the socket hold both a chunk and its copy. Dropping
      // the copied ones only once they are half of the list keeps a long batch linear.
      chunks = List.copyOf(chunks.subList(next, chunks.size()));
      next = 0;
    }
  }

  private ByteBuf slice() {
    ByteBuffer first = chunks.get(next);
    int size = sizeInPlace(first);
    TlsLayer tls = transport.tls;
    // A channel keeps a buffer until the kernel has room. BoringSSL is done with it at once.
    if (size == 0 || (tls == null ? lent : !tls.prefersDirectBuffers())) {
      return copy((int) Math.min(bytesLeft, SLICE_BYTES));
    }
    size = tls == null ? size : Math.min(size, SLICE_BYTES);
    ByteBuf slice = Unpooled.wrappedBuffer(first.slice(first.position(), size));
    skip(first, size);
    return slice;
  }

  /** How much of a chunk can go out uncopied: none if it is on the heap, or small among others. */
  private int sizeInPlace(ByteBuffer chunk) {
    boolean fillsSlice = chunk.remaining() >= Math.min(bytesLeft, SLICE_BYTES);
    return chunk.isDirect() && fillsSlice ? Math.min(chunk.remaining(), UNCOPIED_BYTES) : 0;
  }

  private void skip(ByteBuffer first, int bytes) {
    if (!first.position(first.position() + bytes).hasRemaining()) {
      next++;
    }
  }

  private ByteBuf copy(int size) {
    ByteBuf slice = transport.allocate(size);
    while (slice.isWritable()) {
      ByteBuffer chunk = chunks.get(next);
      int limit = chunk.limit();
      if (chunk.remaining() > slice.writableBytes()) {
        chunk.limit(chunk.position() + slice.writableBytes());
      } else {
        next++;
      }
      slice.writeBytes(chunk);
      chunk.limit(limit);
    }
    return slice;
  }

  /** Takes the outcome of a slice, and returns whether it went out. */
  private boolean sent(int size, @Nullable Throwable error) {
    if (error == null) {
      count(size);
    } else {
      fail(error);
    }
    return error == null;
  }

  private void count(int size) {
    if (size > 0) {
      bytesLeft -= size;
      transport.burstBytes += size;
      transport.count(size);
    }
  }

  private void fail(Throwable error) {
    transport.failed(error, "write");
    if (transport.socket.isDestroyed()) {
      done.done(transport.socket.reasonForUnwritten());
    }
  }

  private static boolean isFraming(long bytes) {
    return bytes > 0 && bytes <= FRAMING_BYTES;
  }

  private static ByteBuffer heapCopy(ByteBuffer chunk) {
    return ByteBuffer.allocate(chunk.remaining()).put(chunk).flip();
  }
}
