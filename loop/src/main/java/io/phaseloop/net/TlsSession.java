package io.phaseloop.net;

import io.phaseloop.SystemException;
import io.phaseloop.net.internal.tls.PeerCheck;
import io.phaseloop.net.internal.tls.TlsCodec.Negotiated;
import io.phaseloop.net.internal.tls.TlsErrors;
import java.security.cert.X509Certificate;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;

/** What a handshake has settled, from {@link Socket#tls()}. Any thread may read it. */
public final class TlsSession {
  private final Negotiated negotiated;
  private final boolean checkedStrictly;

  TlsSession(Negotiated negotiated, boolean checkedStrictly) {
    this.negotiated = negotiated;
    this.checkedStrictly = checkedStrictly;
  }

  /** {@code TLSv1.3} or {@code TLSv1.2}. */
  public String protocol() {
    return negotiated.protocol();
  }

  /** The standard name of the cipher suite, such as {@code TLS_AES_256_GCM_SHA384}. */
  public String cipher() {
    return negotiated.cipher();
  }

  /** The application protocol, if both sides offered some. */
  public Optional<String> alpnProtocol() {
    return Optional.of(negotiated.alpnProtocol()).filter(name -> !name.isEmpty());
  }

  /** The name that the client asked for. It asks for none when it connects to an IP address. */
  public Optional<String> servername() {
    return Optional.ofNullable(negotiated.servername());
  }

  /** What the peer showed, its own certificate first. Empty for a client that showed none. */
  public List<X509Certificate> peerCertificates() {
    SSLSession session = negotiated.jdkSession();
    try {
      return session == null
          ? List.of()
          : Arrays.stream(session.getPeerCertificates()).map(X509Certificate.class::cast).toList();
    } catch (SSLPeerUnverifiedException none) {
      return List.of();
    }
  }

  /** Whether the peer showed a certificate that passed every check. */
  public boolean isAuthorized() {
    return authorizationError().isEmpty();
  }

  /** Why the peer is not authorized. */
  public Optional<SystemException> authorizationError() {
    SSLSession session = negotiated.jdkSession();
    if (session == null || peerCertificates().isEmpty()) {
      return Optional.of(
          TlsErrors.of("UNABLE_TO_GET_ISSUER_CERT", "the peer showed no certificate", null));
    }
    return checkedStrictly ? Optional.empty() : PeerCheck.refusalOf(session);
  }

  @Override
  public String toString() {
    return "TlsSession[" + protocol() + ", " + cipher() + "]";
  }
}
