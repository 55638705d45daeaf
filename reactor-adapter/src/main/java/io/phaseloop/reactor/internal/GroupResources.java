package io.phaseloop.reactor.internal;

import io.netty.channel.EventLoopGroup;
import io.phaseloop.LoopGroup;
import reactor.netty.resources.LoopResources;

/** Loops that someone else owns, in Reactor Netty's terms. Thread-safe. */
public final class GroupResources implements LoopResources {
  private final LoopGroup workers;

  /**
   * The loops in Reactor Netty's colocating wrapper. Its pool keeps a connection on the calling
   * loop only for a group of that class.
   */
  private final EventLoopGroup clients;

  public GroupResources(LoopGroup workers) {
    GlobalResources.requireVersion();
    this.workers = workers;
    if (isDisposed()) {
      throw new IllegalStateException(workers + " is closed. LoopGroup.start gives a new one");
    }
    new ReactorThreadMarker().mark();
    PendingTaskGauges.add(workers);
    clients = LoopResources.colocate(workers.asNetty());
  }

  @Override
  public EventLoopGroup onServer(boolean useNative) {
    RouteHook.installWhileOpen(workers);
    return workers.asNetty();
  }

  @Override
  public EventLoopGroup onClient(boolean useNative) {
    return clients;
  }

  @Override
  public boolean isDisposed() {
    return workers.asNetty().isShuttingDown();
  }

  @Override
  public String toString() {
    return workers.toString();
  }
}
