package io.phaseloop.internal.io;

import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.IoRegistration;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollIoHandle;
import io.netty.channel.epoll.EpollIoHandler;
import org.jspecify.annotations.Nullable;

/** Linux's epoll. */
public final class EpollDriver implements IoDriver {
  @Override
  public @Nullable Throwable unavailabilityCause() {
    return Epoll.unavailabilityCause();
  }

  @Override
  public IoHandlerFactory handlerFactory() {
    return EpollIoHandler.newFactory();
  }

  @Override
  public Class<? extends IoHandler> handlerType() {
    return EpollIoHandler.class;
  }

  @Override
  public Class<? extends IoHandle> handleType() {
    return EpollIoHandle.class;
  }

  @Override
  public IoRegistration register(IoHandler handler, IoHandle handle, Poller poller)
      throws Exception {
    return EpollWatch.register(handler, (EpollIoHandle) handle, poller);
  }
}
