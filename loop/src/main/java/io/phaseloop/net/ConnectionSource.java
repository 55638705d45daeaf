package io.phaseloop.net;

import java.net.SocketAddress;

/** Where a {@link Server} gets its connections: a socket of its own, or a share of a cluster's. */
interface ConnectionSource {
  /** The address, with the port that the system chose. */
  SocketAddress address();

  boolean isOpen();

  void setReferenced(boolean referenced);

  /** Stops the connections, and calls back in the close phase once it has let go of the address. */
  void close(Runnable freed);
}
