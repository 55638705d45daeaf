package io.phaseloop.net.internal.tls;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.internal.tcnative.SSL;
import io.netty.internal.tcnative.SSLContext;
import io.phaseloop.ThrowingFunction;
import java.lang.ref.Cleaner;
import java.security.MessageDigest;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * A server's keys and sessions in BoringSSL. It takes only the connections that it can serve as the
 * JDK would, and it finds that out before a byte is sent. So whatever it declines or refuses goes
 * to the JDK, whose answer and error code stand. Thread-safe.
 *
 * <p>It calls the binding directly. Netty's engine around the binding closes both directions at the
 * peer's close_notify, which would lose the reply to a client that has ended its side.
 */
public final class BoringServer {
  /** Frees a server once nothing refers to it, and a connection whose loop has ended too early. */
  static final Cleaner CLEANER = Cleaner.create();

  /** The JDK's lifetime of a session. */
  private static final Duration SESSION_LIFETIME = Duration.ofDays(1);

  private static final String NO_PROTOCOL = "";

  final AtomicInteger openConnections = new AtomicInteger();

  private final KeyChooser chooser;

  /** Guarded by itself. */
  private final NativeObjects objects = new NativeObjects();

  BoringServer(KeyChooser chooser) {
    this.chooser = chooser;
    CLEANER.register(this, objects::free);
  }

  static boolean isLinked() {
    return SSL.version() != 0;
  }

  /** How many connections hold native memory. */
  public int openConnections() {
    return openConnections.get();
  }

  /**
   * Answers a hello, which takes a signature, so call it on the pool.
   *
   * @param received all that the client has sent
   * @param alpnProtocols the server's, best first
   * @return null if the connection is left to the JDK
   */
  public @Nullable BoringConnection accept(
      ClientHello hello, byte[] received, List<String> alpnProtocols) throws Exception {
    String name = Objects.toString(hello.servername, "");
    String alias =
        hello.keyTypes.stream()
            .map(type -> chooser.chooseServerAlias(type, name))
            .filter(Objects::nonNull)
            .findFirst()
            .orElse(null);
    String protocol =
        alpnProtocols.isEmpty() || hello.alpnProtocols.isEmpty()
            ? NO_PROTOCOL
            : alpnProtocols.stream().filter(hello.alpnProtocols::contains).findFirst().orElse(null);
    // The binding encodes a protocol's name in another way than the JDK, unless it is ASCII.
    if (alias == null || protocol == null || !protocol.chars().allMatch(c -> c > 0 && c < 0x80)) {
      return null;
    }
    // BoringSSL resumes a session only under the id with which it began.
    byte[] sessionScope =
        MessageDigest.getInstance("SHA-256").digest((alias + " " + name).getBytes(US_ASCII));
    KeyMaterial keys;
    BoringConnection connection;
    synchronized (objects) {
      keys = objects.keys(alias, chooser);
      if (keys.privateKey == 0 || keys.chain == 0) {
        return null;
      }
      long context = objects.context(protocol);
      SSLContext.setSessionIdContext(context, sessionScope); // Each new connection copies it.
      connection = new BoringConnection(this, SSL.newSSL(context, true), hello, protocol);
    }
    boolean accepted = false;
    try {
      accepted = connection.answerHello(keys.chain, keys.privateKey, received);
      return accepted ? connection : null;
    } finally {
      if (!accepted) {
        connection.free();
      }
    }
  }

  /** Addresses in BoringSSL. Either is 0 if BoringSSL cannot use it. */
  private record KeyMaterial(long chain, long privateKey) {}

  /** What the cleaner frees, so it must not refer to the server. */
  private static final class NativeObjects {
    private final Map<String, KeyMaterial> keysByAlias = new HashMap<>();

    /** The binding sets application protocols for a whole context, so each protocol has one. */
    private final Map<String, Long> contextsByProtocol = new HashMap<>();

    KeyMaterial keys(String alias, KeyChooser chooser) throws Exception {
      KeyMaterial keys = keysByAlias.get(alias);
      if (keys == null) {
        StringBuilder chain = new StringBuilder();
        for (X509Certificate each : chooser.getCertificateChain(alias)) {
          chain.append(pem("CERTIFICATE", each.getEncoded()));
        }
        byte[] key = chooser.getPrivateKey(alias).getEncoded(); // Null if it is in hardware.
        keys =
            new KeyMaterial(
                parse(chain.toString(), SSL::parseX509Chain),
                key == null
                    ? 0
                    : parse(pem("PRIVATE KEY", key), bio -> SSL.parsePrivateKey(bio, null)));
        keysByAlias.put(alias, keys);
      }
      return keys;
    }

    long context(String protocol) throws Exception {
      Long known = contextsByProtocol.get(protocol);
      if (known != null) {
        return known;
      }
      long context = SSLContext.make(SSL.SSL_PROTOCOL_TLSV1_3, SSL.SSL_MODE_SERVER);
      contextsByProtocol.put(protocol, context);
      SSLContext.setSessionCacheTimeout(context, SESSION_LIFETIME.toSeconds());
      SSLContext.setNumTickets(context, 1);
      SSLContext.setCurvesList(context, "X25519", "P-256", "P-384", "P-521");
      if (!protocol.equals(NO_PROTOCOL)) {
        SSLContext.setAlpnProtos(
            context, new String[] {protocol}, SSL.SSL_SELECTOR_FAILURE_NO_ADVERTISE);
      }
      return context;
    }

    synchronized void free() {
      contextsByProtocol.values().forEach(SSLContext::free);
      for (KeyMaterial keys : keysByAlias.values()) {
        if (keys.chain != 0) {
          SSL.freeX509Chain(keys.chain);
        }
        if (keys.privateKey != 0) {
          SSL.freePrivateKey(keys.privateKey);
        }
      }
    }

    private static String pem(String label, byte[] der) {
      return "-----BEGIN %s-----\n%s\n-----END %1$s-----\n"
          .formatted(label, Base64.getMimeEncoder().encodeToString(der));
    }

    /** Returns 0 if BoringSSL refuses the text. */
    private static long parse(String pem, ThrowingFunction<Long, Long> parser) throws Exception {
      ByteBuf text = ByteBufAllocator.DEFAULT.directBuffer(pem.length());
      long bio = 0;
      try {
        text.writeCharSequence(pem, US_ASCII);
        bio = SSL.newMemBIO();
        SSL.bioWrite(bio, BoringConnection.addressOf(text, 0), text.readableBytes());
        return parser.apply(bio);
      } catch (Exception unsupported) {
        SSL.clearError();
        return 0;
      } finally {
        SSL.freeBIO(bio);
        text.setZero(0, text.capacity()).release();
      }
    }
  }
}
