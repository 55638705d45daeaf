package io.phaseloop.internal.io;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ServerChannel;
import io.netty.channel.socket.DatagramChannel;
import io.netty.util.AttributeKey;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiPredicate;

/**
 * Recognises what other libraries keep only for later use: a connection that waits in a client's
 * pool, and the socket and cache of Netty's DNS resolver. As in Node, those do not keep a program
 * running. Whatever it does not recognise counts as in use. Thread-safe.
 */
public final class IdleChannels {
  /** Netty's pools set this attribute while a channel is lent, and clear it when it is back. */
  private static final String NETTY_POOL = "io.netty.channel.pool.SimpleChannelPool";

  private static final String RESOLVER_PART = "io.netty.resolver.dns.DnsNameResolver$";
  private static final String RESOLVER_CACHE_PART = "io.netty.resolver.dns.Cache$";

  private static final AttributeKey<AtomicInteger> OPEN_STREAMS =
      AttributeKey.valueOf(IdleChannels.class, "openStreams");

  private final BiPredicate<Channel, Boolean> adapters;

  /**
   * @param adapters whether a channel waits in the pool of an adapter's library. The second
   *     argument is true if it has carried streams, as of HTTP/2, all of which have closed
   */
  public IdleChannels(BiPredicate<Channel, Boolean> adapters) {
    this.adapters = adapters;
  }

  /** Whether a scheduled task only drops an entry from the resolver's cache. */
  public static boolean isCacheExpiry(Runnable task) {
    return task.getClass().getName().startsWith(RESOLVER_CACHE_PART);
  }

  /** Counts a channel that is being registered, if it is a stream of a client's connection. */
  @SuppressWarnings("FutureReturnValueIgnored") // It is the channel's own future.
  void countStream(Channel stream) {
    Channel connection = stream.parent();
    if (connection != null && isClient(connection)) {
      connection.attr(OPEN_STREAMS).setIfAbsent(new AtomicInteger());
      AtomicInteger open = connection.attr(OPEN_STREAMS).get();
      open.incrementAndGet();
      stream.closeFuture().addListener(closed -> open.decrementAndGet());
    }
  }

  boolean isIdle(Channel channel) {
    if (!isClient(channel) || !channel.isOpen()) {
      return false;
    }
    if (channel instanceof DatagramChannel) {
      // Once a query has been sent, the timer of its timeout keeps the loop alive.
      ChannelOutboundBuffer unsent = channel.unsafe().outboundBuffer();
      ChannelHandler last = channel.pipeline().last();
      return unsent != null
          && unsent.isEmpty()
          && last != null
          && last.getClass().getName().startsWith(RESOLVER_PART);
    }
    AtomicInteger streams = channel.hasAttr(OPEN_STREAMS) ? channel.attr(OPEN_STREAMS).get() : null;
    if (streams != null) {
      return streams.get() == 0 && adapters.test(channel, true);
    }
    return adapters.test(channel, false) || isInNettyPool(channel);
  }

  private static boolean isClient(Channel channel) {
    return channel.parent() == null && !(channel instanceof ServerChannel);
  }

  private static boolean isInNettyPool(Channel channel) {
    // Do not create the key: Netty's pool class fails to load if it exists already.
    if (!AttributeKey.exists(NETTY_POOL)) {
      return false;
    }
    AttributeKey<Object> lender = AttributeKey.valueOf(NETTY_POOL);
    return channel.hasAttr(lender) && channel.attr(lender).get() == null;
  }
}
