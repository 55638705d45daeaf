package io.phaseloop.internal.io;

import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.IoRegistration;
import io.netty.channel.uring.IoUring;
import io.netty.channel.uring.IoUringIoHandle;
import io.netty.channel.uring.IoUringIoHandler;
import org.jspecify.annotations.Nullable;

/** Linux's io_uring. Its classes are an optional dependency, so loading this class may fail. */
public final class IoUringDriver implements IoDriver {
  @Override
  public @Nullable Throwable unavailabilityCause() {
    return IoUring.unavailabilityCause();
  }

  @Override
  public IoHandlerFactory handlerFactory() {
    return IoUringIoHandler.newFactory();
  }

  @Override
  public Class<? extends IoHandler> handlerType() {
    return IoUringIoHandler.class;
  }

  @Override
  public Class<? extends IoHandle> handleType() {
    return IoUringIoHandle.class;
  }

  @Override
  public IoRegistration register(IoHandler handler, IoHandle handle, Poller poller)
      throws Exception {
    return handler.register(new Watched((IoUringIoHandle) handle, poller));
  }

  @Override
  public boolean reportsCompletions() {
    return true;
  }

  @SuppressWarnings("try") // The signature of close() is Netty's.
  private static final class Watched extends WatchedHandle<IoUringIoHandle>
      implements IoUringIoHandle {
    Watched(IoUringIoHandle handle, Poller poller) {
      super(handle, poller);
    }
  }
}
