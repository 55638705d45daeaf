package io.phaseloop.internal.io;

import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.IoRegistration;
import io.netty.channel.nio.NioIoHandle;
import io.netty.channel.nio.NioIoHandler;
import java.nio.channels.SelectableChannel;
import org.jspecify.annotations.Nullable;

/** The JDK's selector, which runs everywhere. */
public final class NioDriver implements IoDriver {
  @Override
  public @Nullable Throwable unavailabilityCause() {
    return null;
  }

  @Override
  public IoHandlerFactory handlerFactory() {
    return NioIoHandler.newFactory();
  }

  @Override
  public Class<? extends IoHandler> handlerType() {
    return NioIoHandler.class;
  }

  @Override
  public Class<? extends IoHandle> handleType() {
    return NioIoHandle.class;
  }

  @Override
  public IoRegistration register(IoHandler handler, IoHandle handle, Poller poller)
      throws Exception {
    return handler.register(new Watched((NioIoHandle) handle, poller));
  }

  @SuppressWarnings("try") // The signature of close() is Netty's.
  private static final class Watched extends WatchedHandle<NioIoHandle> implements NioIoHandle {
    Watched(NioIoHandle handle, Poller poller) {
      super(handle, poller);
    }

    @Override
    public SelectableChannel selectableChannel() {
      return handle.selectableChannel();
    }
  }
}
