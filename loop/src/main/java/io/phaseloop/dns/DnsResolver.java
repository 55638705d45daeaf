package io.phaseloop.dns;

import static java.util.Objects.requireNonNull;

import io.netty.resolver.dns.DnsServerAddressStream;
import io.netty.resolver.dns.DnsServerAddressStreamProvider;
import io.netty.resolver.dns.DnsServerAddressStreamProviders;
import io.netty.util.NetUtil;
import io.phaseloop.AbortSignal;
import io.phaseloop.Promise;
import io.phaseloop.internal.support.OptionValues;
import io.phaseloop.internal.support.Ranges;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Sends DNS queries from the calling loop, with Netty's resolver and no thread of the pool. A name
 * is asked as it is, with no hosts file, search domain or cache; an answer too large for UDP is
 * fetched by TCP. Immutable, for any number of loops, and with nothing to close: a query keeps its
 * loop alive, and no socket outlives the queries.
 *
 * <p>A result is never empty, and its names have no final dot. A failure is a {@link
 * io.phaseloop.SystemException} with Node's code: {@code ENOTFOUND} if there is no such name,
 * {@code ENODATA} if it has no such record, {@code EBADNAME}, or the last try's {@code ETIMEOUT},
 * {@code ESERVFAIL}, {@code EREFUSED}, {@code EFORMERR}, {@code ENOTIMP}, {@code EBADRESP} or
 * {@code ECONNREFUSED}.
 */
public final class DnsResolver {
  private static final int PORT = 53;
  private static final DnsResolver SYSTEM = new DnsResolver(List.of(), new Values());

  /** Empty for the system's. */
  private final List<InetSocketAddress> servers;

  final Values values;

  private DnsResolver(List<InetSocketAddress> servers, Values values) {
    this.servers = servers;
    this.values = values;
  }

  /** Asks the servers that the system is set up with. */
  public static DnsResolver system() {
    return SYSTEM;
  }

  /**
   * Asks these servers, in this order.
   *
   * @param servers IP addresses with an optional port: {@code 192.0.2.1}, {@code 192.0.2.1:5353},
   *     {@code 2001:db8::1} or {@code [2001:db8::1]:5353}
   */
  public static DnsResolver of(String... servers) {
    requireNonNull(servers, "servers must not be null");
    return of(Arrays.stream(servers).map(DnsResolver::parse).toList());
  }

  /** Asks these servers, in this order. */
  public static DnsResolver of(List<InetSocketAddress> servers) {
    requireNonNull(servers, "servers must not be null");
    if (servers.isEmpty() || servers.stream().anyMatch(InetSocketAddress::isUnresolved)) {
      throw new IllegalArgumentException(
          "servers must be one or more IP addresses, not " + servers);
    }
    return new DnsResolver(List.copyOf(servers), SYSTEM.values);
  }

  /** A copy that waits this long for each try: 3 seconds by default. Zero is no limit. */
  public DnsResolver timeout(Duration limit) {
    Ranges.checkNotNegative("timeout", limit);
    return with(copy -> copy.timeout = limit);
  }

  /** A copy that goes through its servers this many times: 3 by default. */
  public DnsResolver tries(int rounds) {
    Ranges.checkAtLeast(1, "tries", rounds);
    return with(copy -> copy.tries = rounds);
  }

  /** A copy whose queries the signal rejects with its reason. */
  public DnsResolver signal(AbortSignal signal) {
    requireNonNull(signal, "signal must not be null");
    return with(copy -> copy.signal = signal);
  }

  /** The IPv4 addresses of a name: its A records. */
  public Promise<List<InetAddress>> resolve4(String name) {
    return Query.start(this, name, RecordKind.A);
  }

  /** The IPv6 addresses of a name: its AAAA records. */
  public Promise<List<InetAddress>> resolve6(String name) {
    return Query.start(this, name, RecordKind.AAAA);
  }

  /** The name that this one is an alias of. */
  public Promise<List<String>> resolveCname(String name) {
    return Query.start(this, name, RecordKind.CNAME);
  }

  /** The mail servers of a domain, in the order of the answer. */
  public Promise<List<MxRecord>> resolveMx(String name) {
    return Query.start(this, name, RecordKind.MX);
  }

  /**
   * The servers of a service such as {@code _ldap._tcp.example.org}, in the order of the answer.
   */
  public Promise<List<SrvRecord>> resolveSrv(String name) {
    return Query.start(this, name, RecordKind.SRV);
  }

  /** The text records of a name, each as its pieces. A char stands for one byte, as in Node. */
  public Promise<List<List<String>>> resolveTxt(String name) {
    return Query.start(this, name, RecordKind.TXT);
  }

  /** The names of an address: its PTR records. */
  public Promise<List<String>> reverse(InetAddress address) {
    byte[] bytes = requireNonNull(address, "address must not be null").getAddress();
    StringBuilder name = new StringBuilder();
    for (int i = bytes.length - 1; i >= 0; i--) {
      int value = bytes[i] & 0xff;
      name.append(bytes.length == 4 ? value + "." : "%x.%x.".formatted(value & 15, value >> 4));
    }
    return Query.start(
        this, name + (bytes.length == 4 ? "in-addr.arpa" : "ip6.arpa"), RecordKind.PTR);
  }

  List<InetSocketAddress> serversFor(String name) {
    if (!servers.isEmpty()) {
      return servers;
    }
    DnsServerAddressStream system = SystemServers.PROVIDER.nameServerAddressStream(name);
    return Stream.generate(system::next).limit(system.size()).toList();
  }

  private DnsResolver with(Consumer<Values> change) {
    return new DnsResolver(servers, values.changed(change));
  }

  private static InetSocketAddress parse(String server) {
    String text = server.strip();
    int colon = NetUtil.isValidIpV6Address(text) ? -1 : text.lastIndexOf(':');
    String port = colon < 0 ? Integer.toString(PORT) : text.substring(colon + 1);
    InetAddress address =
        NetUtil.createInetAddressFromIpAddressString(colon < 0 ? text : text.substring(0, colon));
    if (address == null || !port.matches("[1-9]\\d{0,4}") || Integer.parseInt(port) > 65_535) {
      throw new IllegalArgumentException(
          "A server must be an IP address with an optional port, not \"" + server + "\"");
    }
    return new InetSocketAddress(address, Integer.parseInt(port));
  }

  static final class Values extends OptionValues<Values> {
    Duration timeout = Duration.ofSeconds(3);
    int tries = 3;
    @Nullable AbortSignal signal;
  }

  /** A provider follows changes by itself, and on macOS each new one asks the system again. */
  private static final class SystemServers {
    static final DnsServerAddressStreamProvider PROVIDER =
        DnsServerAddressStreamProviders.platformDefault();
  }
}
