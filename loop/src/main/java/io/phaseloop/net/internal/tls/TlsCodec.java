package io.phaseloop.net.internal.tls;

import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/**
 * The handler that encrypts and decrypts a socket's bytes. Like Netty's, it fires an event when the
 * handshake is done and one at the peer's close_notify. It can still be written after that.
 */
public interface TlsCodec extends ChannelHandler {
  /**
   * What a handshake has settled.
   *
   * @param alpnProtocol empty if there is none
   * @param jdkSession has the peer's certificates. Null under BoringSSL, which asks for none
   */
  record Negotiated(
      String protocol,
      String cipher,
      String alpnProtocol,
      @Nullable String servername,
      @Nullable SSLSession jdkSession) {}

  /** Call it once the handshake is done, and before the channel closes. */
  Negotiated negotiated();

  /** Sends close_notify. */
  ChannelFuture closeOutbound();
}
