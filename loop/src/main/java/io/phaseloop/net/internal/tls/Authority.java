package io.phaseloop.net.internal.tls;

import io.phaseloop.SystemException;
import java.io.IOException;
import java.security.cert.X509CertSelector;
import java.security.cert.X509Certificate;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import javax.security.auth.x500.X500Principal;
import org.jspecify.annotations.Nullable;

/**
 * A certificate that signs others, with the checks that the JDK leaves out. For a trusted
 * certificate the JDK checks no limit at all. In a peer's chain it ignores the purposes, and lets a
 * wildcard or a common name get around the name constraints.
 */
public record Authority(X509Certificate certificate, Set<CertificatePurpose> purposes) {
  private static final String NAME_CONSTRAINTS = "2.5.29.30";

  static Authority of(X509Certificate certificate) {
    return new Authority(certificate, CertificatePurpose.of(certificate));
  }

  /**
   * What a peer claims.
   *
   * @param chain as it was sent, its own certificate first
   * @param hostName the name that a client asked for; null for an IP address, and on a server
   */
  record Peer(List<X509Certificate> chain, CertificatePurpose purpose, @Nullable String hostName) {
    X509Certificate own() {
      return chain.get(0);
    }

    List<X509Certificate> issuers() {
      return chain.subList(1, chain.size());
    }
  }

  X500Principal name() {
    return certificate.getSubjectX500Principal();
  }

  /** Null if this may vouch for the peer. */
  @Nullable SystemException flawFor(Peer peer) {
    SystemException outdated = TlsErrors.ofDates(certificate);
    if (outdated != null) {
      return outdated;
    }
    if (!purposes.contains(peer.purpose)) {
      return TlsErrors.ofPurpose(certificate, peer.purpose);
    }
    int limit = certificate.getBasicConstraints();
    if (limit >= 0 && limit < peer.issuers().size() && limit < authoritiesDownTo(peer)) {
      return TlsErrors.of(
          "PATH_LENGTH_EXCEEDED", name() + " allows " + limit + " authorities below it", null);
    }
    return permitsNamesOf(peer)
        ? null
        : TlsErrors.of(
            "CERT_REJECTED",
            "the certificate of %s has a name that %s may not vouch for"
                .formatted(peer.own().getSubjectX500Principal(), name()),
            null);
  }

  /** Counts every branch of the chain, since the JDK may take any. Zero if none leads here. */
  private int authoritiesDownTo(Peer peer) {
    Set<X500Principal> between = new HashSet<>();
    Deque<X500Principal> sought = new ArrayDeque<>(List.of(peer.own().getIssuerX500Principal()));
    boolean leadsHere = false;
    while (!sought.isEmpty()) {
      X500Principal issuer = sought.remove();
      if (issuer.equals(name())) {
        leadsHere = true;
      } else if (!between.contains(issuer)) {
        for (X509Certificate sent : peer.issuers()) {
          if (sent.getSubjectX500Principal().equals(issuer)) {
            between.add(issuer);
            sought.add(sent.getIssuerX500Principal());
          }
        }
      }
    }
    return leadsHere ? between.size() : 0;
  }

  private boolean permitsNamesOf(Peer peer) {
    try {
      Der constraints = Der.extension(certificate, NAME_CONSTRAINTS);
      if (constraints == null) {
        return true;
      }
      X509CertSelector selector = new X509CertSelector();
      selector.setNameConstraints(Der.encode(constraints.tag, constraints.content));
      return selector.match(peer.own())
          && (peer.hostName == null || HostNames.isWithin(constraints, peer.hostName));
    } catch (IOException | RuntimeException unreadable) {
      return false;
    }
  }
}
