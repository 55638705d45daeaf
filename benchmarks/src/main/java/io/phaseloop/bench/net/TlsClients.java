package io.phaseloop.bench.net;

import io.phaseloop.bench.http.Server;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.security.KeyStore;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/** Clients on the JDK's TLS, which trust the servers' key. */
final class TlsClients {
  private static @Nullable SSLContext trusting;

  private TlsClients() {}

  /** Closing the result closes the plain socket. */
  static Socket secure(Socket plain) throws Exception {
    if (trusting == null) {
      TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
      trust.init(KeyStore.getInstance(Payload.keyStore().toFile(), Payload.PASSWORD.toCharArray()));
      trusting = SSLContext.getInstance("TLS");
      trusting.init(null, trust.getTrustManagers(), null);
    }
    return trusting.getSocketFactory().createSocket(plain, "localhost", 0, true);
  }

  static ByteChannel open(Server server) throws Exception {
    Socket plain = new Socket();
    plain.setTcpNoDelay(true);
    plain.connect(Clients.addressOf(server));
    return new SocketAsChannel(secure(plain));
  }

  /** The JDK's own adapter would write in pieces of 8 KiB, which is half a record. */
  private static final class SocketAsChannel implements ByteChannel {
    private final byte[] piece = new byte[Payload.BLOCK_BYTES];
    private final Socket socket;

    SocketAsChannel(Socket socket) {
      this.socket = socket;
    }

    @Override
    public int read(ByteBuffer room) throws IOException {
      int bytes = socket.getInputStream().read(piece, 0, Math.min(piece.length, room.remaining()));
      room.put(piece, 0, Math.max(bytes, 0));
      return bytes;
    }

    @Override
    public int write(ByteBuffer source) throws IOException {
      int bytes = Math.min(piece.length, source.remaining());
      source.get(piece, 0, bytes);
      socket.getOutputStream().write(piece, 0, bytes);
      return bytes;
    }

    @Override
    public boolean isOpen() {
      return !socket.isClosed();
    }

    @Override
    public void close() throws IOException {
      socket.close();
    }
  }
}
