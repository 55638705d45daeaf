package io.phaseloop.reactor.fetch;

import io.netty.channel.ConnectTimeoutException;
import io.netty.handler.codec.PrematureChannelClosureException;
import io.netty.handler.codec.TooLongFrameException;
import io.phaseloop.CodedError;
import io.phaseloop.SystemException;
import io.phaseloop.http.Url;
import io.phaseloop.net.internal.ClientChannels;
import java.net.InetSocketAddress;
import java.nio.channels.ClosedChannelException;
import org.jspecify.annotations.Nullable;
import reactor.netty.channel.AbortedException;
import reactor.netty.http.client.PrematureCloseException;

/** Gives failures Node's codes. Each names the server, but no path, which may hold a token. */
final class Failures {
  static final String CONNECT_TIMEOUT = "UND_ERR_CONNECT_TIMEOUT";

  private Failures() {}

  static SystemException of(String code, String description, Url url) {
    return of(code, description, url, null);
  }

  static SystemException closed(Url url, @Nullable Throwable cause) {
    return of("UND_ERR_SOCKET", "the connection closed before the response was over", url, cause);
  }

  static SystemException wrongLength(long announced, String actual, Url url) {
    return of(
        "UND_ERR_REQ_CONTENT_LENGTH_MISMATCH",
        "Content-Length is %d, but the body has %s bytes".formatted(announced, actual),
        url);
  }

  /** For the failure of Netty's decoder. */
  static SystemException malformed(Throwable cause, Url url) {
    if (cause instanceof PrematureChannelClosureException) {
      return closed(url, cause);
    }
    return cause instanceof TooLongFrameException
        ? of("UND_ERR_HEADERS_OVERFLOW", "the response's head is too long", url, cause)
        : of("EPROTO", "the response is not valid HTTP", url, cause);
  }

  /** For what Netty, Reactor Netty, TLS or a lookup has failed with. */
  static Throwable coded(Throwable thrown, String operation, Url url) {
    if (thrown instanceof CodedError) {
      return thrown;
    }
    Throwable error = ClientChannels.coded(thrown);
    if (error instanceof ConnectTimeoutException) {
      return of(CONNECT_TIMEOUT, "no connection came about in time", url, error);
    }
    if (error instanceof ClosedChannelException
        || error instanceof AbortedException
        || error instanceof PrematureCloseException) {
      return closed(url, error);
    }
    return SystemException.from(error, operation).withAddress(addressOf(url));
  }

  private static SystemException of(
      String code, String description, Url url, @Nullable Throwable cause) {
    return SystemException.of(code, description, "fetch", cause).withAddress(addressOf(url));
  }

  private static InetSocketAddress addressOf(Url url) {
    return InetSocketAddress.createUnresolved(Agent.hostOf(url), url.port());
  }
}
