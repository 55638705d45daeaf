package io.phaseloop.internal.io;

import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandler;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.ChannelPromise;
import java.util.List;

/**
 * Decides whether a socket's flushes can safely be held back. That is so only if nothing will
 * half-close it: {@code shutdownOutput()} drops whatever is not flushed, and Netty has no hook
 * before it.
 */
public final class HalfCloses {
  /** The packages of the handlers of protocols that never half-close. */
  private static final List<String> PROTOCOLS =
      List.of("io.netty.handler.codec.http", "io.lettuce.", "com.mongodb.", "io.r2dbc.");

  private HalfCloses() {}

  /** Whether the pipeline speaks such a protocol. */
  static boolean neverComeIn(ChannelPipeline pipeline) {
    return pipeline.toMap().values().stream().anyMatch(HalfCloses::isProtocol);
  }

  /**
   * Whether a write cannot lead to a half-close: the protocol has none, or only Netty's own code
   * handles writes.
   */
  public static boolean neverComeOfWritesTo(ChannelPipeline pipeline) {
    return neverComeIn(pipeline)
        || pipeline.toMap().values().stream().allMatch(HalfCloses::writesAsNettyDoes);
  }

  private static boolean isProtocol(ChannelHandler handler) {
    return PROTOCOLS.stream().anyMatch(handler.getClass().getName()::startsWith);
  }

  private static boolean writesAsNettyDoes(ChannelHandler handler) {
    try {
      return !(handler instanceof ChannelOutboundHandler)
          || handler
              .getClass()
              .getMethod("write", ChannelHandlerContext.class, Object.class, ChannelPromise.class)
              .getDeclaringClass()
              .getName()
              .startsWith("io.netty.");
    } catch (NoSuchMethodException e) {
      throw new LinkageError("The interface has the method", e);
    }
  }
}
