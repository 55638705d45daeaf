package io.phaseloop.net;

import io.phaseloop.SystemException;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertPathBuilderException;
import java.security.cert.CertificateException;
import java.security.cert.X509CertSelector;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509ExtendedTrustManager;
import javax.security.auth.x500.X500Principal;
import org.jspecify.annotations.Nullable;

/**
 * Trusted authorities. The JDK takes only the name and key of each, and overlooks its dates and
 * name constraints, so it is shown just those that may vouch for the peer at hand. Thread-safe.
 */
final class Anchors {
  private static final String NAME_CONSTRAINTS = "2.5.29.30";

  /** The JDK's own trust store, loaded at first use. Guarded by the class. */
  private static @Nullable Anchors system;

  private final List<X509Certificate> all;

  // The last choice, which seldom changes. Guarded by this object.
  private List<X509Certificate> chosen = List.of();
  private @Nullable X509ExtendedTrustManager manager;

  Anchors(List<X509Certificate> all) {
    this.all = List.copyOf(all);
  }

  /**
   * The authorities for one peer.
   *
   * @param unfit for each name that has no fit certificate, the reason
   */
  record Choice(List<X509Certificate> fit, Map<X500Principal, SystemException> unfit) {}

  /** Blocks. */
  static synchronized Anchors system() throws CertificateException {
    try {
      system = system == null ? new Anchors(List.of(managerOf(null).getAcceptedIssuers())) : system;
      return system;
    } catch (GeneralSecurityException e) {
      throw new CertificateException("The JDK's trust store cannot be read: " + e.getMessage(), e);
    }
  }

  X509Certificate[] all() {
    return all.toArray(X509Certificate[]::new);
  }

  Choice chooseFor(X509Certificate peer) {
    List<X509Certificate> fit = new ArrayList<>(all);
    Map<X500Principal, SystemException> unfit = new HashMap<>();
    // A bundle may hold intermediates too, and each falls with its issuer.
    for (int before = -1; before != fit.size(); ) {
      before = fit.size();
      Map<X500Principal, SystemException> known = Map.copyOf(unfit);
      fit.removeIf(
          authority -> {
            SystemException flaw = flawOf(authority, peer);
            flaw = flaw == null ? known.get(authority.getIssuerX500Principal()) : flaw;
            if (flaw != null) {
              unfit.put(authority.getSubjectX500Principal(), flaw);
            }
            return flaw != null;
          });
      fit.forEach(renewed -> unfit.remove(renewed.getSubjectX500Principal()));
    }
    return new Choice(fit, unfit);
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

  private static @Nullable SystemException flawOf(X509Certificate authority, X509Certificate peer) {
    SystemException outdated = TlsErrors.ofDates(authority, null);
    byte[] constraints = authority.getExtensionValue(NAME_CONSTRAINTS);
    if (outdated != null || constraints == null || permits(constraints, peer)) {
      return outdated;
    }
    return TlsErrors.of(
        "CERT_REJECTED",
        "the certificate of %s has a name that %s may not vouch for"
            .formatted(peer.getSubjectX500Principal(), authority.getSubjectX500Principal()),
        null);
  }

  private static boolean permits(byte[] constraints, X509Certificate peer) {
    X509CertSelector selector = new X509CertSelector();
    try {
      selector.setNameConstraints(Der.parse(constraints).content);
      return selector.match(peer);
    } catch (IOException unreadable) {
      return false;
    }
  }

  private static X509ExtendedTrustManager managerOf(@Nullable KeyStore store)
      throws GeneralSecurityException {
    TrustManagerFactory factory = TrustManagerFactory.getInstance("PKIX");
    factory.init(store);
    return (X509ExtendedTrustManager) factory.getTrustManagers()[0];
  }
}
