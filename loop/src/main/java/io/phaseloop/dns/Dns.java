package io.phaseloop.dns;

import static java.util.Objects.requireNonNull;

import io.netty.util.NetUtil;
import io.phaseloop.AbortSignal;
import io.phaseloop.CheckReturnValue;
import io.phaseloop.Lane;
import io.phaseloop.Promise;
import io.phaseloop.Registration;
import io.phaseloop.Resolvers;
import io.phaseloop.SystemException;
import io.phaseloop.ThrowingFunction;
import io.phaseloop.internal.support.Pools;
import java.net.IDN;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Names to addresses, and DNS queries. Call the methods on a loop.
 *
 * <pre>{@code
 * DnsResolver resolver = DnsResolver.of(server).timeout(Duration.ofSeconds(5));
 * Loop.run(
 *     loop -> {
 *       Dns.lookup("localhost").thenAccept(System.out::println);
 *       resolver.resolveMx("example.test").thenAccept(System.out::println);
 *     });
 * }</pre>
 *
 * <p>{@link #lookup} is what other programs on the machine would get: it asks the system, hosts
 * file included, on a thread of the pool. The other methods send DNS queries from the loop, as
 * {@link DnsResolver#system()} does.
 */
@CheckReturnValue
public final class Dns {
  private Dns() {}

  /**
   * The addresses of a host, at least one, in the JDK's order and through its cache. A name waits
   * its turn in the pool's lane for lookups; an IP address does not. It is rejected with a {@link
   * SystemException}: {@code ENOTFOUND}, or {@code EAI_AGAIN} if no server answered.
   */
  public static Promise<List<InetAddress>> lookup(String host) {
    return lookup(host, null, InetAddress::getAllByName);
  }

  /**
   * Like {@link #lookup(String)}, and the signal rejects it at once. A lookup that has begun cannot
   * be stopped, and keeps its thread and the loop busy until the system answers.
   */
  public static Promise<List<InetAddress>> lookup(String host, AbortSignal signal) {
    requireNonNull(signal, "signal must not be null");
    return lookup(host, signal, InetAddress::getAllByName);
  }

  /** See {@link DnsResolver#resolve4}. */
  public static Promise<List<InetAddress>> resolve4(String name) {
    return DnsResolver.system().resolve4(name);
  }

  /** See {@link DnsResolver#resolve6}. */
  public static Promise<List<InetAddress>> resolve6(String name) {
    return DnsResolver.system().resolve6(name);
  }

  /** See {@link DnsResolver#resolveCname}. */
  public static Promise<List<String>> resolveCname(String name) {
    return DnsResolver.system().resolveCname(name);
  }

  /** See {@link DnsResolver#resolveMx}. */
  public static Promise<List<MxRecord>> resolveMx(String name) {
    return DnsResolver.system().resolveMx(name);
  }

  /** See {@link DnsResolver#resolveSrv}. */
  public static Promise<List<SrvRecord>> resolveSrv(String name) {
    return DnsResolver.system().resolveSrv(name);
  }

  /** See {@link DnsResolver#resolveTxt}. */
  public static Promise<List<List<String>>> resolveTxt(String name) {
    return DnsResolver.system().resolveTxt(name);
  }

  /** See {@link DnsResolver#reverse}. */
  public static Promise<List<String>> reverse(InetAddress address) {
    return DnsResolver.system().reverse(address);
  }

  static Promise<List<InetAddress>> lookup(
      String host, @Nullable AbortSignal signal, ThrowingFunction<String, InetAddress[]> system) {
    Lane lane = Pools.current("Dns.lookup").lookups();
    if (requireNonNull(host, "host must not be null").isBlank()) {
      // The JDK would answer with the loopback address.
      throw new IllegalArgumentException("host must be a name or an IP address, but is empty");
    }
    if (signal != null && signal.isAborted()) {
      return Promise.reject(signal.reason());
    }
    if (NetUtil.isValidIpV4Address(host) || NetUtil.isValidIpV6Address(host)) {
      // The JDK asks nobody about a literal.
      return Promise.attempt(() -> Promise.resolve(ask(InetAddress::getAllByName, host)));
    }
    if (signal == null) {
      return lane.submit(() -> ask(system, host));
    }
    Resolvers<List<InetAddress>> first = Promise.withResolvers();
    Registration listening = signal.onAbort(first::reject);
    lane.submit(() -> ask(system, host), signal).whenSettled(first::resolve, first::reject);
    return first.promise().andFinally(listening::remove);
  }

  private static List<InetAddress> ask(ThrowingFunction<String, InetAddress[]> system, String host)
      throws Exception {
    try {
      return List.of(system.apply(toAscii(host)));
    } catch (UnknownHostException e) {
      throw SystemException.from(e, "getaddrinfo").withPath(host);
    }
  }

  private static String toAscii(String host) throws UnknownHostException {
    try {
      return IDN.toASCII(host, IDN.ALLOW_UNASSIGNED);
    } catch (IllegalArgumentException e) {
      throw new UnknownHostException(e.getMessage());
    }
  }
}
