package io.phaseloop.http;

import static java.util.Objects.requireNonNull;

import io.phaseloop.internal.support.Ranges;
import io.phaseloop.net.SocketOptions;
import java.time.Duration;

/**
 * The limits and timeouts of an HTTP server, with Node's names and defaults. A time of zero turns
 * its timeout off. Immutable: each method returns a changed copy.
 */
public final class HttpOptions {
  private static final HttpOptions DEFAULTS =
      new HttpOptions(
          SocketOptions.defaults(),
          16_384,
          Duration.ofSeconds(5),
          Duration.ofSeconds(60),
          Duration.ofSeconds(300),
          Duration.ZERO);

  final SocketOptions socket;
  final int maxHeaderSize;
  final Duration keepAliveTimeout;
  final Duration headersTimeout;
  final Duration requestTimeout;
  final Duration timeout;

  private HttpOptions(
      SocketOptions socket,
      int maxHeaderSize,
      Duration keepAliveTimeout,
      Duration headersTimeout,
      Duration requestTimeout,
      Duration timeout) {
    this.socket = requireNonNull(socket, "socket must not be null");
    this.maxHeaderSize = maxHeaderSize;
    this.keepAliveTimeout = checked("keepAliveTimeout", keepAliveTimeout);
    this.headersTimeout = checked("headersTimeout", headersTimeout);
    this.requestTimeout = checked("requestTimeout", requestTimeout);
    this.timeout = checked("timeout", timeout);
  }

  public static HttpOptions defaults() {
    return DEFAULTS;
  }

  /** Sets the options of each accepted socket. With TLS among them, the server speaks HTTPS. */
  public HttpOptions socket(SocketOptions options) {
    return new HttpOptions(
        options, maxHeaderSize, keepAliveTimeout, headersTimeout, requestTimeout, timeout);
  }

  /** Answers 431 if the request line and the headers are longer: 16,384 bytes by default. */
  public HttpOptions maxHeaderSize(int bytes) {
    Ranges.checkAtLeast(1, "maxHeaderSize", bytes);
    return new HttpOptions(
        socket, bytes, keepAliveTimeout, headersTimeout, requestTimeout, timeout);
  }

  /**
   * Tells clients that a connection may be idle between requests for this long: 5 s by default. As
   * in Node it is closed a second later, so that a request sent just in time is not lost.
   */
  public HttpOptions keepAliveTimeout(Duration limit) {
    return new HttpOptions(socket, maxHeaderSize, limit, headersTimeout, requestTimeout, timeout);
  }

  /** Answers 408 unless a request's head has arrived in this time: 60 s by default. */
  public HttpOptions headersTimeout(Duration limit) {
    return new HttpOptions(socket, maxHeaderSize, keepAliveTimeout, limit, requestTimeout, timeout);
  }

  /** Answers 408 unless a whole request has arrived in this time: 300 s by default. */
  public HttpOptions requestTimeout(Duration limit) {
    return new HttpOptions(socket, maxHeaderSize, keepAliveTimeout, headersTimeout, limit, timeout);
  }

  /** Cuts a connection on which nothing has been read or written for this long. Off by default. */
  public HttpOptions timeout(Duration idle) {
    return new HttpOptions(
        socket, maxHeaderSize, keepAliveTimeout, headersTimeout, requestTimeout, idle);
  }

  private static Duration checked(String name, Duration time) {
    Ranges.checkNotNegative(name, time);
    return time;
  }
}
