package io.phaseloop.dns;

import io.netty.channel.AddressedEnvelope;
import io.netty.channel.Channel;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.codec.dns.DnsQuestion;
import io.netty.handler.codec.dns.DnsResponse;
import io.netty.resolver.dns.DnsNameResolver;
import io.netty.resolver.dns.DnsNameResolverBuilder;
import io.netty.resolver.dns.DnsServerAddresses;
import io.netty.util.concurrent.Promise;
import io.phaseloop.Loop;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Handle;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Netty's resolver and its sockets, shared by a few queries of one loop and closed with the last.
 * So a flood of queries takes few descriptors, and the source port keeps changing, which makes an
 * answer hard to forge. The loop's thread owns it.
 */
final class Sockets extends Handle {
  private static final int MOST_QUERIES = 64;

  /** The sockets that each loop's next query will use, if it has any. */
  private static final Map<Engine, Sockets> CURRENT = new ConcurrentHashMap<>();

  private final Engine engine;
  private final Loop loop = Loop.current();
  private final DnsNameResolver resolver;

  /**
   * The TCP channels of truncated answers, which we must close. Netty does that only at its own
   * timeout, which is off.
   */
  private final List<Channel> tcpChannels = new ArrayList<>();

  private int served;
  private int users;

  private Sockets(Engine engine, InetSocketAddress anyServer) {
    super(engine);
    this.engine = engine;
    resolver =
        new DnsNameResolverBuilder(loop.asNetty())
            .datagramChannelFactory(engine.poller().driver()::newDatagramSocket)
            .socketChannelFactory(this::newTcpChannel)
            // After a timeout of its own, Netty sets a timer that would keep the loop alive.
            .queryTimeoutMillis(0)
            // Never used, as each query names its server. The default would leak a thread-local.
            .queryServerAddressStream(DnsServerAddresses.singleton(anyServer).stream())
            .consolidateCacheSize(0)
            .build();
    open();
  }

  /** Each call needs one of {@link #leave}. */
  static Sockets join(Engine engine, InetSocketAddress anyServer) {
    Sockets sockets = CURRENT.get(engine);
    if (sockets == null || sockets.served == MOST_QUERIES) {
      sockets = new Sockets(engine, anyServer);
      CURRENT.put(engine, sockets);
    }
    sockets.served++;
    sockets.users++;
    return sockets;
  }

  /** Sends a question. To give up on it, fail the result. */
  @SuppressWarnings("FutureReturnValueIgnored") // It has the same outcome.
  Promise<AddressedEnvelope<? extends DnsResponse, InetSocketAddress>> ask(
      InetSocketAddress server, DnsQuestion question) {
    Promise<AddressedEnvelope<? extends DnsResponse, InetSocketAddress>> answer =
        loop.asNetty().newPromise();
    resolver.query(server, question, answer);
    return answer;
  }

  void leave() {
    if (--users == 0) {
      release();
      abandon();
    }
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // Nothing depends on how a close goes.
  protected void abandon() {
    CURRENT.remove(engine, this);
    resolver.close();
    tcpChannels.stream().filter(Channel::isRegistered).forEach(channel -> channel.close());
  }

  private SocketChannel newTcpChannel() {
    SocketChannel channel =
        (SocketChannel) engine.poller().driver().newSocket(new InetSocketAddress(0));
    tcpChannels.add(channel);
    return channel;
  }
}
