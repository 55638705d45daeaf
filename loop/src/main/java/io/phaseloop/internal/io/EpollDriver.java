package io.phaseloop.internal.io;

import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollIoHandle;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.unix.FileDescriptor;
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
  public IoHandle watch(IoHandle handle, Poller poller) {
    return new Watched((EpollIoHandle) handle, poller);
  }

  @SuppressWarnings("try") // The signature of close() is Netty's.
  private static final class Watched extends WatchedHandle<EpollIoHandle> implements EpollIoHandle {
    Watched(EpollIoHandle handle, Poller poller) {
      super(handle, poller);
    }

    @Override
    public FileDescriptor fd() {
      return handle.fd();
    }
  }
}
