package io.phaseloop.net.internal.tls;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.ssl.SslCloseCompletionEvent;
import io.netty.handler.ssl.SslHandler;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Executor;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSession;

/**
 * Netty's handler for the JDK's engine, made to leave a connection half open. The loop's thread
 * owns it.
 */
public final class JdkCodec extends SslHandler implements TlsCodec {
  private static final byte ALERT = 21;
  private static final byte HANDSHAKE = 22;
  private static final int MOST_UNREAD_REPLIES = 100;

  private boolean alerted;
  private int unreadReplies;

  public JdkCodec(SSLEngine engine, Executor tasks) {
    super(engine, tasks);
    // Netty's timers would keep the loop alive, and know nothing of the wait for the engine.
    setHandshakeTimeoutMillis(0);
    setCloseNotifyFlushTimeoutMillis(0);
  }

  @Override
  public Negotiated negotiated() {
    SSLSession session = engine().getSession();
    return new Negotiated(
        session.getProtocol(),
        session.getCipherSuite(),
        Objects.toString(engine().getApplicationProtocol(), ""),
        HostNames.requestedIn(session).orElse(null),
        session);
  }

  /** Netty calls this at the start of each record. Only TLS 1.2 shows a record's true type. */
  @Override
  protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out)
      throws SSLException {
    byte type = in.isReadable() && handshakeFuture().isSuccess() ? in.getByte(in.readerIndex()) : 0;
    if (alerted || sslCloseFuture().isDone()) {
      in.skipBytes(in.readableBytes());
    } else if (type == ALERT && engine().getSession().getProtocol().equals("TLSv1.2")) {
      // The JDK would answer close_notify by closing this side too, and so lose the reply. Any
      // alert ends the peer's data, and a forged one does no more than a forged FIN.
      alerted = true;
      in.skipBytes(in.readableBytes());
      context.fireUserEventTriggered(SslCloseCompletionEvent.SUCCESS);
    } else if (type == HANDSHAKE && !engine().getUseClientMode()) {
      // Each renegotiation would cost the server a signature, and the client next to nothing.
      in.skipBytes(in.readableBytes());
      context.fireExceptionCaught(
          TlsErrors.of("ERR_TLS_RENEGOTIATION_DISABLED", "the client tried to renegotiate", null));
    } else {
      long backlog = context.channel().bytesBeforeWritable();
      super.decode(context, in, out);
      countReply(context, backlog);
    }
  }

  /**
   * The engine answers each key update even if the peer is not reading. Counting those answers
   * keeps them from filling memory.
   */
  private void countReply(ChannelHandlerContext context, long backlogBefore) {
    long backlog = context.channel().bytesBeforeWritable();
    if (backlog == 0) {
      unreadReplies = 0;
    } else if (backlog > backlogBefore && ++unreadReplies > MOST_UNREAD_REPLIES) {
      context.fireExceptionCaught(
          TlsErrors.of("ERR_SSL_TOO_MANY_KEY_UPDATES", "the peer reads none of the answers", null));
    }
  }
}
