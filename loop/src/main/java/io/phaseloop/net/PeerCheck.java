package io.phaseloop.net;

import io.phaseloop.SystemException;
import java.net.Socket;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Optional;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLSession;
import javax.net.ssl.X509ExtendedTrustManager;
import org.jspecify.annotations.Nullable;

/**
 * Has the JDK check a peer's chain and name, and gives a refusal Node's code. Thread-safe. It runs
 * in the engine's tasks, so on the pool.
 */
final class PeerCheck extends X509ExtendedTrustManager {
  /** Where a session keeps the outcome of a lenient check, which resuming it does not repeat. */
  private static final String VERDICT = PeerCheck.class.getName();

  /** Null for the JDK's own. */
  private final @Nullable Anchors own;

  private final boolean rejects;

  PeerCheck(List<X509Certificate> authorities, boolean rejects) {
    this.own = authorities.isEmpty() ? null : new Anchors(authorities);
    this.rejects = rejects;
  }

  private record Verdict(@Nullable SystemException refusal) {}

  /** Why a lenient check would have refused the chain of this session. */
  static Optional<SystemException> refusalOf(SSLSession session) {
    return session.getValue(VERDICT) instanceof Verdict verdict
        ? Optional.ofNullable(verdict.refusal)
        : Optional.of(TlsErrors.of("CERT_UNTRUSTED", "the chain was not checked", null));
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
      throws CertificateException {
    check(chain, authType, engine);
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
      throws CertificateException {
    check(chain, authType, engine);
  }

  /** The public authorities are too many to list in a handshake. */
  @Override
  public X509Certificate[] getAcceptedIssuers() {
    return own == null || !rejects ? new X509Certificate[0] : own.all();
  }

  private void check(X509Certificate[] chain, String authType, SSLEngine engine)
      throws CertificateException {
    SystemException refusal = judge(chain, authType, engine);
    if (!rejects) {
      engine.getHandshakeSession().putValue(VERDICT, new Verdict(refusal));
    } else if (refusal != null) {
      throw new CertificateException(refusal.getMessage(), refusal);
    }
  }

  private @Nullable SystemException judge(
      X509Certificate[] chain, String authType, SSLEngine engine) throws CertificateException {
    Anchors anchors = own == null ? Anchors.system() : own;
    Anchors.Choice choice = anchors.chooseFor(chain[0]);
    String host = engine.getPeerHost();
    try {
      // The JDK overlooks the dates of a certificate that is itself trusted.
      chain[0].checkValidity();
      if (!engine.getUseClientMode()) {
        anchors.trusting(choice).checkClientTrusted(chain, authType, engine);
        return null;
      }
      anchors.trusting(choice).checkServerTrusted(chain, authType, engine);
      return HostNames.isAddress(host) || HostNames.cover(HostNames.of(chain[0]), host)
          ? null
          : TlsErrors.ofName(chain[0], host, null);
    } catch (CertificateException e) {
      return TlsErrors.ofChain(chain, host, choice.unfit(), e);
    }
  }

  // An engine calls none of the rest.

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String authType, Socket socket) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String authType, Socket socket) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String authType) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String authType) {
    throw new UnsupportedOperationException();
  }
}
