package io.phaseloop.internal.io;

import io.netty.channel.IoEvent;
import io.netty.channel.IoHandle;
import io.netty.channel.IoRegistration;
import org.jspecify.annotations.Nullable;

/**
 * Wraps a channel's handle, so that the loop sees each of its events. Ticks must be drained after
 * every event, and Netty's {@code IoHandler} has no hook for that.
 */
@SuppressWarnings("try") // The signature of close() is Netty's.
abstract class WatchedHandle<H extends IoHandle> implements IoHandle {
  final H handle;
  final Poller poller;

  // The poller's list of registered handles.
  @Nullable WatchedHandle<?> earlier;
  @Nullable WatchedHandle<?> later;
  boolean listed;

  WatchedHandle(H handle, Poller poller) {
    this.handle = handle;
    this.poller = poller;
  }

  @Override
  public void handle(IoRegistration registration, IoEvent event) {
    poller.dispatch(handle, registration, event);
  }

  @Override
  public final void registered() {
    poller.registered(this);
    handle.registered();
  }

  @Override
  public final void unregistered() {
    leave();
    handle.unregistered();
  }

  /** Stops counting as a channel of the loop, unless it has already. */
  final void leave() {
    if (listed) {
      poller.unregistered(this);
    }
  }

  @Override
  public final void close() throws Exception {
    handle.close();
  }
}
