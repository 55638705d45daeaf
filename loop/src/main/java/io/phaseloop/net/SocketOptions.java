package io.phaseloop.net;

import static java.util.Objects.requireNonNull;

import io.phaseloop.AbortSignal;
import io.phaseloop.Promise;
import io.phaseloop.ThrowingFunction;
import io.phaseloop.dns.Dns;
import io.phaseloop.internal.support.OptionValues;
import io.phaseloop.internal.support.Ranges;
import io.phaseloop.stream.HighWaterMark;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * How a client's socket, or each socket that a server accepts, starts out. Immutable: each method
 * returns a changed copy.
 */
public final class SocketOptions {
  private static final SocketOptions DEFAULTS = new SocketOptions(new Values());

  final Values values;

  private SocketOptions(Values values) {
    this.values = values;
  }

  public static SocketOptions defaults() {
    return DEFAULTS;
  }

  /**
   * Sets whether the socket stays writable after the peer's end, until its own {@code end()}. By
   * default it ends by itself then, as soon as no pipe or publisher is writing to it.
   */
  public SocketOptions allowHalfOpen(boolean allow) {
    return with(copy -> copy.allowHalfOpen = allow);
  }

  /** See {@link Socket#setNoDelay}. It is on by default. */
  public SocketOptions noDelay(boolean noDelay) {
    return with(copy -> copy.noDelay = noDelay);
  }

  /** See {@link Socket#setKeepAlive}. It is off by default. */
  public SocketOptions keepAlive(Duration idle) {
    checkKeepAlive(idle);
    return with(copy -> copy.keepAlive = idle);
  }

  /** Sets the mark of both sides: 65,536 bytes by default. */
  public SocketOptions highWaterMark(int bytes) {
    return with(copy -> copy.mark = HighWaterMark.bytes(bytes));
  }

  /**
   * Fails a client with {@code ETIMEDOUT} unless it has connected in this time, the lookup and a
   * TLS handshake included. Zero, the default, leaves the limit to the system.
   */
  public SocketOptions connectTimeout(Duration limit) {
    Ranges.checkNotNegative("connectTimeout", limit);
    return with(copy -> copy.connectTimeout = limit);
  }

  /** Makes a TCP client connect from this address. Port 0 is any port. */
  public SocketOptions localAddress(InetSocketAddress address) {
    if (requireNonNull(address, "address must not be null").isUnresolved()) {
      throw new IllegalArgumentException("localAddress needs an IP address, not " + address);
    }
    return with(copy -> copy.localAddress = address);
  }

  /**
   * Finds a name's addresses with this function, which runs on the loop. By default the system's
   * resolver does, in the pool's lane for lookups.
   */
  public SocketOptions lookup(
      ThrowingFunction<? super String, ? extends Promise<List<InetAddress>>> lookup) {
    requireNonNull(lookup, "lookup must not be null");
    return with(copy -> copy.lookup = lookup);
  }

  /**
   * Has the signal destroy a client, while it connects or later, as {@link Socket#abortOn} does.
   */
  public SocketOptions signal(AbortSignal signal) {
    requireNonNull(signal, "signal must not be null");
    return with(copy -> copy.signal = signal);
  }

  /** Encrypts the connection. See {@link Tls}. */
  public SocketOptions tls(TlsOptions tls) {
    requireNonNull(tls, "tls must not be null");
    return with(copy -> copy.tls = tls);
  }

  /** The upper limit is Linux's. */
  static void checkKeepAlive(Duration idle) {
    Ranges.checkNotNegative("keepAlive", idle);
    if (idle.toSeconds() > Short.MAX_VALUE) {
      throw new IllegalArgumentException(
          "keepAlive must be at most %d seconds, but is %s".formatted(Short.MAX_VALUE, idle));
    }
  }

  private SocketOptions with(Consumer<Values> change) {
    return new SocketOptions(values.changed(change));
  }

  static final class Values extends OptionValues<Values> {
    boolean allowHalfOpen;
    boolean noDelay = true;
    Duration keepAlive = Duration.ZERO;
    HighWaterMark<ByteBuffer> mark = HighWaterMark.bytes();
    Duration connectTimeout = Duration.ZERO;
    @Nullable InetSocketAddress localAddress;
    ThrowingFunction<? super String, ? extends Promise<List<InetAddress>>> lookup = Dns::lookup;
    @Nullable TlsOptions tls;
    @Nullable AbortSignal signal;
  }
}
