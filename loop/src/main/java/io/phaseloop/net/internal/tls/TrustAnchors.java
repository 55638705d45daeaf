package io.phaseloop.net.internal.tls;

import io.phaseloop.SystemException;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertPathBuilderException;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509ExtendedTrustManager;
import javax.security.auth.x500.X500Principal;
import org.jspecify.annotations.Nullable;

/**
 * Trusted authorities. The JDK takes only the name and key of each, and overlooks its limits, so it
 * is shown just those that may vouch for the peer at hand. Thread-safe.
 */
final class TrustAnchors {
  /** The JDK's own trust store, loaded at first use. Guarded by the class. */
  private static @Nullable TrustAnchors system;

  private final List<Authority> all;

  // The last choice, which seldom changes. Guarded by this object.
  private List<X509Certificate> chosen = List.of();
  private @Nullable X509ExtendedTrustManager manager;

  TrustAnchors(List<Authority> all) {
    this.all = List.copyOf(all);
  }

  /**
   * The authorities for one peer.
   *
   * @param fit the trusted ones that may vouch for it
   * @param chain its own certificate, and those of its chain that may
   * @param unfit for each name that has no fit certificate, the reason
   */
  record Choice(
      List<X509Certificate> fit,
      List<X509Certificate> chain,
      Map<X500Principal, SystemException> unfit) {
    /** When the first certificate expires that the peer's trust may rest on. */
    Instant firstExpiry() {
      List<X500Principal> issuers =
          chain.stream().map(X509Certificate::getIssuerX500Principal).toList();
      return Stream.concat(
              chain.stream(),
              fit.stream().filter(each -> issuers.contains(each.getSubjectX500Principal())))
          .map(each -> each.getNotAfter().toInstant())
          .min(Comparator.naturalOrder())
          .orElseThrow();
    }
  }

  /** It blocks, so call it on the pool. */
  static synchronized TrustAnchors system() throws CertificateException {
    try {
      if (system == null) {
        system =
            new TrustAnchors(
                Stream.of(managerOf(null).getAcceptedIssuers()).map(Authority::of).toList());
      }
      return system;
    } catch (GeneralSecurityException e) {
      throw new CertificateException("The JDK's trust store cannot be read: " + e.getMessage(), e);
    }
  }

  X509Certificate[] all() {
    return all.stream().map(Authority::certificate).toArray(X509Certificate[]::new);
  }

  Choice chooseFor(Authority.Peer peer) {
    Map<X500Principal, SystemException> unfit = new HashMap<>();
    List<Authority> fit = new ArrayList<>(all);
    fit.removeIf(authority -> noted(authority, authority.flawFor(peer), unfit));
    // A bundle may hold intermediates too. One whose issuer is unfit is unfit as well.
    for (boolean fell = !unfit.isEmpty(); fell; ) {
      fit.forEach(renewed -> unfit.remove(renewed.name()));
      Map<X500Principal, SystemException> known = Map.copyOf(unfit);
      fell =
          fit.removeIf(
              each -> noted(each, known.get(each.certificate().getIssuerX500Principal()), unfit));
    }
    List<X509Certificate> chain = new ArrayList<>(List.of(peer.own()));
    for (X509Certificate sent : peer.issuers()) {
      Authority authority = Authority.of(sent);
      if (!noted(authority, authority.flawFor(peer), unfit)) {
        chain.add(sent);
      }
    }
    return new Choice(fit.stream().map(Authority::certificate).toList(), chain, unfit);
  }

  /** The JDK's check against these authorities alone. */
  synchronized X509ExtendedTrustManager trusting(Choice choice) throws CertificateException {
    if (choice.fit.isEmpty()) {
      throw new CertificateException(new CertPathBuilderException("no authority is trusted"));
    }
    if (manager == null || !chosen.equals(choice.fit)) {
      try {
        KeyStore store = KeyStore.getInstance("PKCS12");
        store.load(null, null);
        for (X509Certificate authority : choice.fit) {
          store.setCertificateEntry(Integer.toString(store.size()), authority);
        }
        manager = managerOf(store);
        chosen = choice.fit;
      } catch (GeneralSecurityException | IOException e) {
        throw new CertificateException(e);
      }
    }
    return manager;
  }

  /** Whether the authority has a flaw, which is then recorded under its name. */
  private static boolean noted(
      Authority authority,
      @Nullable SystemException flaw,
      Map<X500Principal, SystemException> unfit) {
    if (flaw != null) {
      unfit.put(authority.name(), flaw);
    }
    return flaw != null;
  }

  private static X509ExtendedTrustManager managerOf(@Nullable KeyStore store)
      throws GeneralSecurityException {
    TrustManagerFactory factory = TrustManagerFactory.getInstance("PKIX");
    factory.init(store);
    return (X509ExtendedTrustManager) factory.getTrustManagers()[0];
  }
}
