package io.phaseloop.net.internal.tls;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import io.netty.handler.ssl.SslCloseCompletionEvent;
import io.netty.handler.ssl.SslHandshakeCompletionEvent;
import io.phaseloop.SystemException;
import io.phaseloop.net.internal.tls.BoringConnection.Progress;
import java.nio.channels.ClosedChannelException;
import org.jspecify.annotations.Nullable;

/**
 * Takes the place of a {@link JdkCodec} for a connection that BoringSSL has accepted, and fires the
 * same events. It encrypts inside {@code write}, and holds no buffer between calls. It owns the
 * connection, and the loop's thread owns it.
 */
@SuppressWarnings("FutureReturnValueIgnored") // If one record fails, so does the last of a write.
public final class BoringCodec extends ChannelDuplexHandler implements TlsCodec {
  private static final int MOST_PLAIN_BYTES = 16_384;

  /** A record's header, type and tag take 22 bytes. */
  private static final int OVERHEAD_BYTES = 32;

  // An unencrypted alert begins with its type, the version 3.3, and the high byte of its length.
  private static final int ALERT_RECORD_START = 0x15_03_03_00;
  private static final int ALERT_RECORD_BYTES = 7;

  private final BoringConnection connection;
  private @Nullable ChannelHandlerContext context;

  /** How much BoringSSL holds of a record that is not whole. */
  private int partialBytes;

  private boolean established;
  private boolean inputOver;
  private boolean outputOver;
  private boolean readSomething;

  public BoringCodec(BoringConnection connection) {
    this.connection = connection;
  }

  @Override
  public Negotiated negotiated() {
    return new Negotiated(
        "TLSv1.3", connection.cipher(), connection.alpnProtocol, connection.servername, null);
  }

  @Override
  public ChannelFuture closeOutbound() {
    ChannelHandlerContext here = requireNonNull(context);
    if (outputOver) {
      return here.newFailedFuture(new ClosedChannelException());
    }
    outputOver = true;
    ByteBuf record = here.alloc().directBuffer(OVERHEAD_BYTES);
    try {
      connection.endOutput(record);
      return here.writeAndFlush(record.retain());
    } catch (SystemException error) {
      return here.newFailedFuture(error);
    } finally {
      record.release();
    }
  }

  @Override
  public void handlerAdded(ChannelHandlerContext added) {
    context = added;
    added.writeAndFlush(Unpooled.wrappedBuffer(connection.takeAnswer()));
  }

  @Override
  public void handlerRemoved(ChannelHandlerContext context) {
    inputOver = true;
    outputOver = true;
    connection.free();
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    ByteBuf input = direct(context, (ByteBuf) message);
    try {
      if (!established && !inputOver) {
        finishHandshake(context, input);
      }
      if (established && !inputOver && input.isReadable()) {
        decrypt(context, input);
      }
    } catch (SystemException error) {
      inputOver = true;
      outputOver = true;
      context.fireExceptionCaught(error);
      ByteBuf alert = context.alloc().directBuffer(OVERHEAD_BYTES);
      connection.takeReply(alert);
      send(context, alert);
    } finally {
      input.release();
    }
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext context) {
    if (!readSomething && !inputOver) {
      context.read(); // The request for data is still unanswered.
    }
    readSomething = false;
    context.fireChannelReadComplete();
  }

  /**
   * Each record gets a buffer of its own, since the pool rounds larger ones up to a power of two.
   */
  @Override
  public void write(ChannelHandlerContext context, Object message, ChannelPromise sent)
      throws SystemException, ClosedChannelException {
    ByteBuf plain = direct(context, (ByteBuf) message);
    try {
      if (outputOver) {
        throw new ClosedChannelException();
      }
      while (plain.readableBytes() > MOST_PLAIN_BYTES) {
        context.write(encrypt(context, plain, MOST_PLAIN_BYTES));
      }
      int rest = plain.readableBytes();
      context.write(rest == 0 ? Unpooled.EMPTY_BUFFER : encrypt(context, plain, rest), sent);
    } finally {
      plain.release();
    }
  }

  private void finishHandshake(ChannelHandlerContext context, ByteBuf input)
      throws SystemException {
    ByteBuf reply = context.alloc().directBuffer(0);
    Progress progress;
    try {
      progress = connection.shakeHands(input, reply);
    } catch (SystemException error) {
      // OpenSSL's clients refuse a certificate so. BoringSSL takes that for a damaged record.
      throw followsPlainAlert(input)
          ? TlsErrors.of("EPROTO", "the peer sent an unencrypted alert", null)
          : error;
    } finally {
      send(context, reply);
    }
    if (progress == Progress.ENDED) {
      throw TlsErrors.of("EPROTO", "the peer sent close_notify during the handshake", null);
    }
    if (progress == Progress.DONE) {
      established = true;
      context.fireUserEventTriggered(SslHandshakeCompletionEvent.SUCCESS);
    }
  }

  private static boolean followsPlainAlert(ByteBuf input) {
    int start = input.readerIndex() - ALERT_RECORD_BYTES;
    return start >= 0 && input.getInt(start) == ALERT_RECORD_START;
  }

  private void decrypt(ChannelHandlerContext context, ByteBuf input) throws SystemException {
    // Plain text is shorter than its records, so this has room for all of it.
    ByteBuf plain = context.alloc().directBuffer(partialBytes + input.readableBytes());
    Progress progress;
    try {
      do {
        int before = input.readableBytes();
        progress = connection.read(input, plain);
        partialBytes =
            progress == Progress.DONE
                ? 0
                : Math.min(partialBytes + before, 2 * MOST_PLAIN_BYTES); // No record is longer.
      } while (progress == Progress.DONE && input.isReadable());
    } finally {
      // What came before a damaged record is good.
      if (plain.isReadable()) {
        readSomething = true;
        context.fireChannelRead(plain);
      } else {
        plain.release();
      }
    }
    if (progress == Progress.ENDED) {
      inputOver = true;
      context.fireUserEventTriggered(SslCloseCompletionEvent.SUCCESS);
    }
  }

  private ByteBuf encrypt(ChannelHandlerContext context, ByteBuf plain, int bytes)
      throws SystemException {
    ByteBuf record = context.alloc().directBuffer(bytes + OVERHEAD_BYTES);
    try {
      connection.write(plain, bytes, record);
      return record;
    } catch (SystemException | RuntimeException | Error failure) {
      record.release();
      throw failure;
    }
  }

  private static void send(ChannelHandlerContext context, ByteBuf records) {
    if (records.isReadable()) {
      context.writeAndFlush(records);
    } else {
      records.release();
    }
  }

  /** Takes a buffer, and returns it or a copy that native code can read. */
  private static ByteBuf direct(ChannelHandlerContext context, ByteBuf bytes) {
    if (bytes.isDirect() && bytes.nioBufferCount() == 1) {
      return bytes;
    }
    try {
      return context.alloc().directBuffer(bytes.readableBytes()).writeBytes(bytes);
    } finally {
      bytes.release();
    }
  }
}
