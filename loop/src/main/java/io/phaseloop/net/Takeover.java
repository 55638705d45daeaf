package io.phaseloop.net;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.phaseloop.fs.internal.Loan;
import io.phaseloop.net.internal.Line;
import io.phaseloop.stream.Callback;
import io.phaseloop.stream.ReadableStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A socket's wire, lent to a protocol. The loop's thread owns it. */
@SuppressWarnings("FutureReturnValueIgnored") // Listeners have the outcomes that matter.
final class Takeover extends Line {
  private final Socket socket;
  private final Wire wire;

  private Takeover(Socket socket, Reader reader) {
    this.socket = socket;
    this.wire = socket.wire();
    wire.reader = reader;
  }

  static void enable() {
    provide(Takeover::new);
  }

  @Override
  public boolean allowsHalfOpen() {
    return socket.allowsHalfOpen();
  }

  @Override
  public Channel channel() {
    return wire.channel;
  }

  @Override
  public void write(ByteBuf bytes, Callback done) {
    int size = bytes.readableBytes();
    ChannelFuture sent = wire.channel.writeAndFlush(bytes);
    if (sent.isDone()) {
      written(size, sent.cause(), done);
    } else {
      sent.addListener(future -> written(size, future.cause(), done));
    }
  }

  @Override
  public void write(List<ByteBuffer> chunks, Callback done) {
    wire.write(chunks, done);
  }

  @Override
  public Optional<Loan> borrow(ReadableStream<?> source) {
    return wire.borrow(source);
  }

  @Override
  public void send(Loan file, Callback done) {
    wire.send(file, done);
  }

  @Override
  public void drop(Throwable error) {
    socket.broke(error, "read");
  }

  @Override
  public void giveBack(ByteBuffer unread, boolean peerHasEnded) {
    wire.reader = null;
    if (unread.hasRemaining()) {
      socket.received(unread);
    }
    if (peerHasEnded) {
      socket.peerEnded();
    } else {
      socket.doRead();
    }
  }

  private void written(int size, @Nullable Throwable error, Callback done) {
    if (error == null) {
      wire.count(size);
    } else {
      wire.failed(error, "write");
    }
    done.done(error != null && socket.isDestroyed() ? socket.reasonForUnwritten() : error);
  }
}
