package io.phaseloop.internal.io;

import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.IoRegistration;
import org.jspecify.annotations.Nullable;

/** What differs between Netty's transports. Only a driver names its transport's classes. */
public interface IoDriver {
  /** Loads the transport, and returns why it cannot run here, or null if it can. */
  @Nullable Throwable unavailabilityCause();

  IoHandlerFactory handlerFactory();

  Class<? extends IoHandler> handlerType();

  Class<? extends IoHandle> handleType();

  /** Registers a handle of {@link #handleType()}, wrapped so that the poller sees its events. */
  IoRegistration register(IoHandler handler, IoHandle handle, Poller poller) throws Exception;

  /** Whether an event reports finished work, and is lost if dropped, rather than readiness. */
  default boolean reportsCompletions() {
    return false;
  }
}
