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

  /**
   * The JDK's address in the form that this transport's channels take.
   *
   * @throws IllegalArgumentException if they would take it for another address
   */
  default SocketAddress toChannelAddress(SocketAddress address) {
    if (!(address instanceof UnixDomainSocketAddress unix)) {
      return address;
    }
    // Netty takes the path as text, and gives the system that text in UTF-8.
    String text = unix.getPath().toString();
    String charset = System.getProperty("sun.jnu.encoding", "UTF-8");
    boolean ascii = text.chars().allMatch(each -> each < 0x80);
    if (!ascii && (!charset.equals("UTF-8") || text.contains("\uFFFD"))) {
      throw new IllegalArgumentException(
          ("the path of a Unix socket must be ASCII, or UTF-8 under a UTF-8 locale such as"
                  + " LC_ALL=C.UTF-8. This locale's charset is %s")
              .formatted(charset));
    }
    return new DomainSocketAddress(text);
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
