package io.phaseloop.internal.io;

import io.netty.channel.ChannelOption;
import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.IoRegistration;
import io.netty.channel.ServerChannel;
import io.netty.channel.socket.DatagramChannel;
import io.netty.channel.socket.DuplexChannel;
import io.netty.channel.unix.DomainSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.util.Map;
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

  /** Opens a socket that can connect to this address: Unix or TCP, by its type. */
  DuplexChannel newSocket(SocketAddress address);

  /** Opens a UDP socket. */
  DatagramChannel newDatagramSocket();

  /** Opens a socket that can listen on this address. */
  ServerChannel newServerSocket(SocketAddress address);

  /** The JDK's address in the form that this transport's channels take. */
  default SocketAddress toChannelAddress(SocketAddress address) {
    return address instanceof UnixDomainSocketAddress unix
        ? new DomainSocketAddress(unix.getPath().toString())
        : address;
  }

  /** The options that time TCP's keep-alive probes. Empty where only the system can. */
  default Map<ChannelOption<Integer>, Integer> keepAliveOptions(
      int idleSeconds, int intervalSeconds, int probes) {
    return Map.of();
  }

  /** Whether an event reports finished work, and is lost if dropped, rather than readiness. */
  default boolean reportsCompletions() {
    return false;
  }
}
