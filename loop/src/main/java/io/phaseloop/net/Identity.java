package io.phaseloop.net;

import io.phaseloop.SystemException;
import java.security.GeneralSecurityException;
import java.security.InvalidKeyException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.SignatureException;
import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.security.interfaces.RSAKey;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A key with its certificates, its own first.
 *
 * @param names the host names that the certificate is for, in lower case
 */
record Identity(PrivateKey key, List<X509Certificate> chain, Set<String> names) {
  /** The certificates may be in any order. */
  static Identity of(Pem certificates, Pem keyText, @Nullable String passphrase)
      throws SystemException, GeneralSecurityException {
    List<X509Certificate> others = new ArrayList<>(certificates.certificates());
    PrivateKey key = PrivateKeys.read(keyText, passphrase);
    for (X509Certificate candidate : others) {
      if (belongTogether(keyText, key, candidate)) {
        return new Identity(key, chain(candidate, others), namesOf(candidate, certificates));
      }
    }
    throw keyText.failure(
        "ERR_OSSL_X509_KEY_VALUES_MISMATCH",
        "the key does not match the certificate of " + others.get(0).getSubjectX500Principal(),
        null);
  }

  static List<Identity> allOf(KeyStore store, String password) throws GeneralSecurityException {
    List<Identity> identities = new ArrayList<>();
    for (String alias : Collections.list(store.aliases())) {
      if (store.entryInstanceOf(alias, KeyStore.PrivateKeyEntry.class)) {
        List<X509Certificate> chain =
            Arrays.stream(store.getCertificateChain(alias))
                .map(X509Certificate.class::cast)
                .toList();
        PrivateKey key = (PrivateKey) store.getKey(alias, password.toCharArray());
        identities.add(new Identity(key, chain, HostNames.of(chain.get(0))));
      }
    }
    return identities;
  }

  /** A record would print the key. */
  @Override
  public String toString() {
    return "Identity" + names;
  }

  /** Newer JDKs find damaged names only now, where older ones ignore them. */
  private static Set<String> namesOf(X509Certificate certificate, Pem text) throws SystemException {
    try {
      return HostNames.of(certificate);
    } catch (CertificateParsingException e) {
      throw text.failure("ERR_OSSL_PEM_ASN1_LIB", "the certificate's host names are damaged", e);
    }
  }

  private static boolean belongTogether(Pem keyText, PrivateKey key, X509Certificate certificate)
      throws SystemException, GeneralSecurityException {
    if (key instanceof RSAKey rsa) {
      return certificate.getPublicKey() instanceof RSAKey open
          && open.getModulus().equals(rsa.getModulus());
    }
    Signature signature =
        Signature.getInstance(key.getAlgorithm().equals("EC") ? "SHA256withECDSA" : "EdDSA");
    byte[] signed;
    try {
      signature.initSign(key);
      signed = signature.sign();
    } catch (InvalidKeyException | SignatureException e) {
      throw keyText.failure("ERR_OSSL_UNSUPPORTED", "the key's curve is not supported", e);
    }
    try {
      signature.initVerify(certificate.getPublicKey());
      signature.update(new byte[0]);
      return signature.verify(signed);
    } catch (InvalidKeyException | SignatureException otherType) {
      return false;
    }
  }

  /** Each is followed by its issuer, and any that are left come last. */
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
