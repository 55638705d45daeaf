package io.phaseloop.net;

import static java.util.Objects.requireNonNull;

import io.netty.channel.ChannelException;
import io.netty.channel.socket.ChannelOutputShutdownException;
import io.phaseloop.Promise;
import io.phaseloop.SystemException;
import io.phaseloop.internal.io.IoDriver;
import io.phaseloop.net.internal.tls.HostNames;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** From what users type to addresses that a socket takes, without blocking the loop. */
final class Addresses {
  /** The client's end of a Unix socket. */
  static final SocketAddress UNNAMED = UnixDomainSocketAddress.of("");

  private Addresses() {}

  /** An IP address as it is, and a name still unresolved. */
  static InetSocketAddress of(String host, int port) {
    if (requireNonNull(host, "host must not be null").isBlank()) {
      throw new IllegalArgumentException("host must be a name or an IP address, but is empty");
    }
    checkPort(port);
    if (HostNames.isAddress(host)) {
      // The JDK asks no resolver about a literal.
      return new InetSocketAddress(host, port);
    }
    return InetSocketAddress.createUnresolved(host, port);
  }

  static int checkPort(int port) {
    if (port < 0 || port > 65_535) {
      throw new IllegalArgumentException("port must be from 0 to 65535, not " + port);
    }
    return port;
  }

  /** The address itself, or the first of a name. */
  static Promise<? extends SocketAddress> first(SocketAddress address, SocketOptions options) {
    return address instanceof InetSocketAddress name && name.isUnresolved()
        ? resolve(name, options).then(found -> found.get(0))
        : Promise.resolve(address);
  }

  /** At least one address, with the families taking turns as RFC 8305 asks. */
  static Promise<List<InetSocketAddress>> resolve(InetSocketAddress name, SocketOptions options) {
    return Promise.<List<InetAddress>>attempt(
            () -> options.values.lookup.apply(name.getHostString()))
        .then(
            found -> {
              if (found.isEmpty()) {
                throw new UnknownHostException(name.getHostString());
              }
              return interleave(found).stream()
                  .map(address -> new InetSocketAddress(address, name.getPort()))
                  .toList();
            })
        .catchError(
            IOException.class,
            error -> {
              // The address takes the place of the bare host that Dns names.
              throw coded(
                  error.getCause() instanceof UnknownHostException unknown ? unknown : error,
                  "getaddrinfo",
                  name);
            });
  }

  /** The address as the transport's channels take it. */
  static SocketAddress forChannel(IoDriver driver, SocketAddress address, String operation)
      throws SystemException {
    try {
      return driver.toChannelAddress(address);
    } catch (IllegalArgumentException unfit) {
      throw SystemException.of("EINVAL", requireNonNull(unfit.getMessage()), operation, unfit)
          .withAddress(address);
    }
  }

  /** Gives Netty's or the JDK's exception Node's code, and names the address. */
  static SystemException coded(Throwable error, String operation, SocketAddress address) {
    Throwable cause = error.getCause();
    boolean wraps =
        error instanceof ChannelException || error instanceof ChannelOutputShutdownException;
    Throwable original = wraps && cause != null ? cause : error;
    return SystemException.from(original, operation).withAddress(address);
  }

  static List<InetAddress> interleave(List<InetAddress> found) {
    boolean firstIsV6 = found.get(0) instanceof Inet6Address;
    Map<Boolean, List<InetAddress>> byFamily =
        found.stream()
            .distinct()
            .collect(Collectors.partitioningBy(each -> each instanceof Inet6Address == firstIsV6));
    List<InetAddress> ordered = new ArrayList<>(requireNonNull(byFamily.get(true)));
    int place = 1;
    for (InetAddress other : requireNonNull(byFamily.get(false))) {
      ordered.add(Math.min(place, ordered.size()), other);
      place += 2;
    }
    return ordered;
  }
}
