package io.phaseloop.reactor.internal;

import com.mongodb.connection.TransportSettings;
import io.netty.channel.socket.SocketChannel;
import io.netty.util.NettyRuntime;
import io.phaseloop.LoopGroup;

/** Loops in place of the Netty group that the MongoDB driver is given. */
public final class MongoLoops {
  private MongoLoops() {}

  /** As large as Netty makes a group by default. */
  public static LazyGroup newGroup(boolean daemon) {
    int size =
        Integer.getInteger("io.netty.eventLoopThreads", 2 * NettyRuntime.availableProcessors());
    return LazyGroup.forDriver("mongo", Math.max(1, size), null, daemon);
  }

  public static TransportSettings transport(LoopGroup loops) {
    return TransportSettings.nettyBuilder()
        .eventLoopGroup(loops.asNetty())
        .socketChannelClass(channelClass(loops))
        .build();
  }

  /** Loads the class by name, because the other transports' classes may be missing. */
  private static Class<? extends SocketChannel> channelClass(LoopGroup loops) {
    String name =
        switch (loops.loops().get(0).transport()) {
          case EPOLL -> "epoll.EpollSocketChannel";
          case KQUEUE -> "kqueue.KQueueSocketChannel";
          case IO_URING -> "uring.IoUringSocketChannel";
          case NIO -> "socket.nio.NioSocketChannel";
        };
    try {
      return Class.forName("io.netty.channel." + name).asSubclass(SocketChannel.class);
    } catch (ClassNotFoundException e) {
      throw new IllegalStateException("Netty lacks the channel of a transport that runs", e);
    }
  }
}
