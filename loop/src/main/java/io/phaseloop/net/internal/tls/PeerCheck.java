package io.phaseloop.net.internal.tls;

import static java.util.Comparator.naturalOrder;
import static java.util.Objects.requireNonNull;

import io.phaseloop.SystemException;
import java.net.Socket;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BinaryOperator;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLSession;
import javax.net.ssl.X509ExtendedTrustManager;
import org.jspecify.annotations.Nullable;

/**
 * Has the JDK check a peer's chain and name, and gives a refusal Node's code. Thread-safe. It runs
 * in the engine's tasks, so on the pool.
 */
public final class PeerCheck extends X509ExtendedTrustManager {
  /** Where a session keeps the outcome of a lenient check, which resuming it does not repeat. */
  private static final String VERDICT = PeerCheck.class.getName();

  /** Null for the JDK's own. */
  private final @Nullable TrustAnchors own;

  private final boolean rejects;

  private final AtomicReference<Instant> firstExpiry = new AtomicReference<>(Instant.MAX);

  PeerCheck(@Nullable TrustAnchors own, boolean rejects) {
    this.own = own;
    this.rejects = rejects;
  }

  private record Verdict(@Nullable SystemException refusal) {}

  /** Why a lenient check would have refused the chain of this session. */
  public static Optional<SystemException> refusalOf(SSLSession session) {
    return session.getValue(VERDICT) instanceof Verdict verdict
        ? Optional.ofNullable(verdict.refusal)
        : Optional.of(TlsErrors.of("CERT_UNTRUSTED", "the chain was not checked", null));
  }

  /** When the first of the chains that have passed expires. */
  Instant firstExpiry() {
    return requireNonNull(firstExpiry.get());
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
    CertificatePurpose purpose =
        engine.getUseClientMode() ? CertificatePurpose.SERVER : CertificatePurpose.CLIENT;
    SystemException flaw = flawOf(chain[0], purpose);
    if (flaw != null) {
      return flaw;
    }
    String host = engine.getPeerHost();
    // The JDK's check of an IP address is right as it is.
    String name = purpose == CertificatePurpose.CLIENT || HostNames.isAddress(host) ? null : host;
    TrustAnchors anchors = own == null ? TrustAnchors.system() : own;
    TrustAnchors.Choice choice =
        anchors.chooseFor(new Authority.Peer(List.of(chain), purpose, name));
    X509Certificate[] usable = choice.chain().toArray(X509Certificate[]::new);
    try {
      if (purpose == CertificatePurpose.CLIENT) {
        anchors.trusting(choice).checkClientTrusted(usable, authType, engine);
      } else {
        anchors.trusting(choice).checkServerTrusted(usable, authType, engine);
      }
      if (name != null && !HostNames.cover(HostNames.of(chain[0]), name)) {
        return TlsErrors.ofName(chain[0], name, null);
      }
    } catch (CertificateException e) {
      return TlsErrors.ofChain(chain, host, choice.unfit(), e);
    }
    firstExpiry.accumulateAndGet(choice.firstExpiry(), BinaryOperator.minBy(naturalOrder()));
    return null;
  }

  /** The JDK checks nothing of a certificate that is itself trusted. */
  private static @Nullable SystemException flawOf(X509Certificate own, CertificatePurpose purpose) {
    String weakness = PrivateKeys.weaknessOf(own.getPublicKey());
    if (weakness != null) {
      return TlsErrors.ofRefusal("CERT_REJECTED", own, weakness, null);
    }
    SystemException outdated = TlsErrors.ofDates(own);
    return outdated != null || CertificatePurpose.of(own).contains(purpose)
        ? outdated
        : TlsErrors.ofPurpose(own, purpose);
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
