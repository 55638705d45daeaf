package io.phaseloop.net.internal.tls;

import static java.util.Comparator.comparing;

import io.phaseloop.SystemException;
import java.security.GeneralSecurityException;
import java.security.InvalidKeyException;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.SignatureException;
import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.security.interfaces.RSAKey;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A key with its certificates, its own first.
 *
 * @param names the host names that the certificate is for, in lower case
 */
public record Identity(
    PrivateKey key,
    List<X509Certificate> chain,
    Set<String> names,
    Set<CertificatePurpose> purposes) {
  /** Makes an error that names where the key or certificate came from. */
  interface Source {
    SystemException failure(String code, String description, @Nullable Throwable cause);
  }

  /** The certificates may be in any order. Of several for the key, one that is valid now wins. */
  public static Identity of(Pem certificates, Pem keyText, @Nullable String passphrase)
      throws SystemException, GeneralSecurityException {
    List<X509Certificate> all = certificates.certificates();
    PrivateKey key = PrivateKeys.read(keyText, passphrase);
    Predicate<X509Certificate> owns = matcher(key, keyText::failure);
    X509Certificate own =
        all.stream()
            .filter(owns)
            .min(comparing(each -> TlsErrors.ofDates(each) != null))
            .orElseThrow(() -> mismatch(all.get(0), keyText::failure));
    return checked(key, chain(own, all), certificates::failure);
  }

  /** The key's own certificate comes first. */
  static Identity of(PrivateKey key, List<X509Certificate> chain, Source source)
      throws SystemException, GeneralSecurityException {
    if (!matcher(key, source).test(chain.get(0))) {
      throw mismatch(chain.get(0), source);
    }
    return checked(key, chain, source);
  }

  /** Whether a peer could accept it now. */
  boolean isFitFor(CertificatePurpose purpose) {
    return purposes.contains(purpose) && TlsErrors.ofDates(chain.get(0)) == null;
  }

  /** A record's own {@code toString} would print the private key. */
  @Override
  public String toString() {
    return "Identity" + names;
  }

  private static Identity checked(PrivateKey key, List<X509Certificate> chain, Source source)
      throws SystemException {
    try {
      return new Identity(
          key, chain, HostNames.of(chain.get(0)), CertificatePurpose.of(chain.get(0)));
    } catch (CertificateParsingException e) {
      throw source.failure("ERR_OSSL_PEM_ASN1_LIB", "the certificate's host names are damaged", e);
    }
  }

  private static SystemException mismatch(X509Certificate certificate, Source source) {
    return source.failure(
        "ERR_OSSL_X509_KEY_VALUES_MISMATCH",
        "the key does not match the certificate of " + certificate.getSubjectX500Principal(),
        null);
  }

  /**
   * A test of whether a certificate belongs to this key. It signs once, so that a useless key fails
   * before a handshake.
   */
  private static Predicate<X509Certificate> matcher(PrivateKey key, Source source)
      throws SystemException, GeneralSecurityException {
    String weakness = PrivateKeys.weaknessOf(key);
    if (weakness != null) {
      throw source.failure("ERR_SSL_EE_KEY_TOO_SMALL", weakness, null);
    }
    byte[] signed;
    try {
      Signature signer = PrivateKeys.signatureFor(key);
      signer.initSign(key);
      signed = signer.sign();
    } catch (InvalidKeyException | SignatureException e) {
      String cause =
          key instanceof RSAKey ? "the key is damaged" : "the key's curve is not supported";
      throw source.failure("ERR_OSSL_UNSUPPORTED", cause, e);
    }
    return certificate -> {
      try {
        Signature verifier = PrivateKeys.signatureFor(key);
        verifier.initVerify(certificate.getPublicKey());
        verifier.update(new byte[0]);
        // The engine pairs no plain RSA key with a certificate for RSASSA-PSS.
        return verifier.verify(signed)
            && certificate.getPublicKey().getAlgorithm().equals(key.getAlgorithm());
      } catch (GeneralSecurityException otherType) {
        return false;
      }
    };
  }

  /**
   * Orders the certificates so that each is followed by its issuer. Any that are left come last.
   */
  private static List<X509Certificate> chain(X509Certificate own, List<X509Certificate> all) {
    List<X509Certificate> chain = new ArrayList<>(List.of(own));
    for (int i = 0; i < chain.size(); i++) {
      X509Certificate last = chain.get(i);
      all.stream()
          .filter(each -> each.getSubjectX500Principal().equals(last.getIssuerX500Principal()))
          .filter(each -> !chain.contains(each))
          .findFirst()
          .ifPresent(chain::add);
    }
    all.stream().filter(each -> !chain.contains(each)).forEachOrdered(chain::add);
    return List.copyOf(chain);
  }
}
