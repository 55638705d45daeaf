package io.phaseloop.reactor.internal;

import io.netty.channel.Channel;
import io.netty.util.AttributeKey;
import reactor.netty.ConnectionObserver;

/**
 * Reads from a channel's attributes whether it waits in a pool of Reactor Netty's, which has no
 * public way to ask. It works with Reactor Netty absent.
 */
final class PooledConnections {
  private static final AttributeKey<Object> OWNER = AttributeKey.valueOf("connectionOwner");
  private static final AttributeKey<Object> HTTP2_OWNER =
      AttributeKey.valueOf("http2ConnectionOwner");

  private PooledConnections() {}

  static boolean isIdle(Channel channel, boolean streamsHaveClosed) {
    if (streamsHaveClosed) {
      return channel.hasAttr(HTTP2_OWNER);
    }
    return channel.hasAttr(OWNER) && Released.isOwner(channel.attr(OWNER).get());
  }

  /** Loaded only for a channel of Reactor Netty's. */
  private static final class Released {
    @SuppressWarnings("ReferenceEquality") // The pool marks a released channel with this instance.
    static boolean isOwner(Object owner) {
      return owner == ConnectionObserver.emptyListener();
    }
  }
}
