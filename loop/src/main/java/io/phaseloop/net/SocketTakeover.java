package io.phaseloop.net;

import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.phaseloop.fs.internal.BorrowedFile;
import io.phaseloop.net.internal.RawConnection;
import io.phaseloop.stream.Callback;
import io.phaseloop.stream.ReadableStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A socket's transport, in the hands of a protocol. The loop's thread owns it. */
@SuppressWarnings("FutureReturnValueIgnored") // Listeners have the outcomes that matter.
final class SocketTakeover extends RawConnection {
  private final Socket socket;
  private final SocketTransport transport;

  SocketTakeover(Socket socket, Reader reader) {
    this.socket = socket;
    this.transport = socket.transport();
    transport.reader = reader;
  }

  @Override
  public boolean allowsHalfOpen() {
    return socket.allowsHalfOpen();
  }

  @Override
  public Channel channel() {
    return transport.channel;
  }

  @Override
  public void write(byte[] bytes, int size, Callback done) {
    ChannelFuture sent = transport.send(transport.allocate(size).writeBytes(bytes, 0, size));
    if (sent.isDone()) {
      written(size, sent.cause(), done);
    } else {
      sent.addListener(future -> written(size, future.cause(), done));
    }
  }

  @Override
  public void write(List<ByteBuffer> chunks, boolean lent, Callback done) {
    transport.write(chunks, lent, done);
  }

  @Override
  public boolean canSendFiles() {
    return transport.canSendFiles();
  }

  @Override
  public Optional<BorrowedFile> borrow(ReadableStream<?> source) {
    return transport.borrow(source);
  }

  @Override
  public void send(BorrowedFile file, Callback done) {
    transport.send(file, done);
  }

  @Override
  public void drop(Throwable error) {
    socket.broke(error, "read");
  }

  @Override
  public void giveBack(ByteBuffer unread, boolean peerHasEnded) {
    transport.reader = null;
    if (unread.hasRemaining()) {
      socket.received(Unpooled.wrappedBuffer(unread));
    }
    if (peerHasEnded) {
      socket.peerEnded();
    } else {
      socket.doRead();
    }
  }

  private void written(int size, @Nullable Throwable error, Callback done) {
    if (error == null) {
      transport.count(size);
    } else {
      transport.failed(error, "write");
    }
    done.done(error != null && socket.isDestroyed() ? socket.reasonForUnwritten() : error);
  }
}
