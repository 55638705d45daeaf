package io.phaseloop.reactor.internal;

import io.netty.channel.Channel;
import io.netty.channel.EventLoopGroup;
import reactor.netty.resources.LoopResources;

/** A view of other resources. Disposing it leaves those alone. */
public abstract class ForwardingResources implements LoopResources {
  protected abstract LoopResources target();

  @Override
  public final EventLoopGroup onServer(boolean useNative) {
    return target().onServer(useNative);
  }

  @Override
  public final EventLoopGroup onServerSelect(boolean useNative) {
    return target().onServerSelect(useNative);
  }

  @Override
  public final EventLoopGroup onClient(boolean useNative) {
    return target().onClient(useNative);
  }

  @Override
  public <C extends Channel> C onChannel(Class<C> type, EventLoopGroup group) {
    return target().onChannel(type, group);
  }

  @Override
  public final String toString() {
    return target().toString();
  }
}
