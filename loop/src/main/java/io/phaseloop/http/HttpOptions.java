package io.phaseloop.http;

import static java.util.Objects.requireNonNull;

import io.phaseloop.internal.support.OptionValues;
import io.phaseloop.internal.support.Ranges;
import io.phaseloop.net.SocketOptions;
import java.time.Duration;
import java.util.function.Consumer;

/**
 * The limits and timeouts of an HTTP server, with Node's names and defaults. A time of zero turns
 * its timeout off. Immutable: each method returns a changed copy.
 */
public final class HttpOptions {
  private static final HttpOptions DEFAULTS = new HttpOptions(new Values());

  final Values values;

  private HttpOptions(Values values) {
    this.values = values;
  }

  public static HttpOptions defaults() {
    return DEFAULTS;
  }

  /** Sets the options of each accepted socket. With TLS among them, the server speaks HTTPS. */
  public HttpOptions socket(SocketOptions options) {
    requireNonNull(options, "socket must not be null");
    return with(copy -> copy.socket = options);
  }

  /** Answers 431 if the request line and the headers are longer: 16,384 bytes by default. */
  public HttpOptions maxHeaderSize(int bytes) {
    Ranges.checkAtLeast(1, "maxHeaderSize", bytes);
    return with(copy -> copy.maxHeaderSize = bytes);
  }

  /**
   * Tells clients that a connection may be idle between requests for this long: 5 s by default. As
   * in Node it is closed a second later, so that a request sent just in time is not lost.
   */
  public HttpOptions keepAliveTimeout(Duration limit) {
    Ranges.checkNotNegative("keepAliveTimeout", limit);
    return with(copy -> copy.keepAliveTimeout = limit);
  }

  /** Answers 408 unless a request's head has arrived in this time: 60 s by default. */
  public HttpOptions headersTimeout(Duration limit) {
    Ranges.checkNotNegative("headersTimeout", limit);
    return with(copy -> copy.headersTimeout = limit);
  }

  /** Answers 408 unless a whole request has arrived in this time: 300 s by default. */
  public HttpOptions requestTimeout(Duration limit) {
    Ranges.checkNotNegative("requestTimeout", limit);
    return with(copy -> copy.requestTimeout = limit);
  }

  /** Cuts a connection on which nothing has been read or written for this long. Off by default. */
  public HttpOptions timeout(Duration idle) {
    Ranges.checkNotNegative("timeout", idle);
    return with(copy -> copy.timeout = idle);
  }

  private HttpOptions with(Consumer<Values> change) {
    return new HttpOptions(values.changed(change));
  }

  static final class Values extends OptionValues<Values> {
    SocketOptions socket = SocketOptions.defaults();
    int maxHeaderSize = 16_384;
    Duration keepAliveTimeout = Duration.ofSeconds(5);
    Duration headersTimeout = Duration.ofMinutes(1);
    Duration requestTimeout = Duration.ofMinutes(5);
    Duration timeout = Duration.ZERO;
  }
}
