package io.phaseloop.net;

import io.phaseloop.SystemException;
import java.io.IOException;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Optional;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLSession;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509ExtendedTrustManager;
import org.jspecify.annotations.Nullable;

/**
 * Has the JDK check a peer's chain and name, and gives a refusal Node's code. Thread-safe. It runs
 * in the engine's tasks, so on the pool.
 */
final class PeerCheck extends X509ExtendedTrustManager {
  /** Where a session keeps the outcome of a lenient check, which resuming it does not repeat. */
  private static final String VERDICT = PeerCheck.class.getName();

  /** The JDK's own trust store, loaded at first use. Guarded by the class. */
  private static @Nullable X509ExtendedTrustManager system;

  /** Null for the JDK's own. */
  private final @Nullable X509ExtendedTrustManager own;

  private final boolean rejects;

  PeerCheck(List<X509Certificate> authorities, boolean rejects)
      throws GeneralSecurityException, IOException {
    KeyStore store = KeyStore.getInstance("PKCS12");
    store.load(null, null);
    for (X509Certificate authority : authorities) {
      store.setCertificateEntry(Integer.toString(store.size()), authority);
    }
    this.own = authorities.isEmpty() ? null : trusting(store);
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
    return own == null || !rejects ? new X509Certificate[0] : own.getAcceptedIssuers();
  }

  private void check(X509Certificate[] chain, String authType, SSLEngine engine)
      throws CertificateException {
    X509ExtendedTrustManager jdk = own == null ? system() : own;
    SystemException refusal = null;
    try {
      // The JDK overlooks the dates of a certificate that is itself trusted.
      chain[0].checkValidity();
      if (engine.getUseClientMode()) {
        jdk.checkServerTrusted(chain, authType, engine);
      } else {
        jdk.checkClientTrusted(chain, authType, engine);
      }
    } catch (CertificateException e) {
      refusal = TlsErrors.ofChain(chain, engine.getPeerHost(), e);
    }
    if (!rejects) {
      engine.getHandshakeSession().putValue(VERDICT, new Verdict(refusal));
    } else if (refusal != null) {
      throw new CertificateException(refusal.getMessage(), refusal);
    }
  }

  private static synchronized X509ExtendedTrustManager system() throws CertificateException {
    try {
      system = system == null ? trusting(null) : system;
      return system;
    } catch (GeneralSecurityException e) {
      throw new CertificateException("The JDK's trust store cannot be read: " + e.getMessage(), e);
    }
  }

  private static X509ExtendedTrustManager trusting(@Nullable KeyStore store)
      throws GeneralSecurityException {
    TrustManagerFactory factory = TrustManagerFactory.getInstance("PKIX");
    factory.init(store);
    return (X509ExtendedTrustManager) factory.getTrustManagers()[0];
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
