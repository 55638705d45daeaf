package io.phaseloop.net.internal.tls;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.phaseloop.SystemException;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.security.PrivateKey;
import java.security.UnrecoverableKeyException;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Takes keys and authorities from a PKCS#12 or JKS store, or says why it cannot. It blocks. */
public final class KeyStores {
  private static final String UNSUPPORTED = "ERR_OSSL_UNSUPPORTED";

  /** The JDK tells of a missing algorithm only in words, and often blames the password. */
  private static final Pattern LACKS_ALGORITHM =
      Pattern.compile("NoSuchAlgorithmException|PBE parameter parsing error");

  private KeyStores() {}

  public static List<Identity> identities(Path file, String password) throws SystemException {
    KeyStore store = read(file, password);
    try {
      return identities(store, password);
    } catch (SystemException e) {
      throw e.withPath(file);
    }
  }

  /** Keys of a type that is not for TLS are passed over, if there are others. */
  public static List<Identity> identities(KeyStore store, String password) throws SystemException {
    List<Identity> identities = new ArrayList<>();
    String none = "the key store has no private key, or only one that is not encrypted";
    try {
      for (String alias : Collections.list(store.aliases())) {
        if (store.entryInstanceOf(alias, KeyStore.PrivateKeyEntry.class)) {
          PrivateKey key = (PrivateKey) store.getKey(alias, password.toCharArray());
          Certificate[] chain = store.getCertificateChain(alias);
          if (chain == null) {
            none = "the key store has a key but no certificate for it";
          } else if (!PrivateKeys.isForTls(key)) {
            none = "the key store has no RSA, EC or EdDSA key, only " + key.getAlgorithm();
          } else {
            identities.add(
                Identity.of(
                    key,
                    Arrays.stream(chain).map(X509Certificate.class::cast).toList(),
                    (code, text, cause) ->
                        failure(code, "in the entry '" + alias + "', " + text, cause)));
          }
        }
      }
    } catch (KeyStoreException e) {
      throw failure(UNSUPPORTED, "the key store has not been loaded", e);
    } catch (GeneralSecurityException e) {
      throw lacksAlgorithm(e)
          ? unknownAlgorithm(e)
          : failure("ERR_OSSL_BAD_DECRYPT", "the password does not open a key of the store", e);
    }
    if (identities.isEmpty()) {
      throw failure(UNSUPPORTED, none, null);
    }
    return identities;
  }

  public static List<Authority> authorities(Path file, String password)
      throws SystemException, KeyStoreException {
    KeyStore store = read(file, password);
    List<Authority> authorities = new ArrayList<>();
    for (String alias : Collections.list(store.aliases())) {
      if (store.getCertificate(alias) instanceof X509Certificate certificate) {
        authorities.add(Authority.of(certificate));
      }
    }
    if (authorities.isEmpty()) {
      // As `openssl pkcs12 -nokeys` makes it: the JDK skips certificates without its own mark.
      throw failure(
              UNSUPPORTED,
              "the key store has no trusted certificate. Add one with keytool -importcert, or use ca",
              null)
          .withPath(file);
    }
    return authorities;
  }

  private static KeyStore read(Path file, String password) throws SystemException {
    // The JDK would answer a missing file or a directory with no code.
    try (InputStream in = Files.newInputStream(file)) {
      var unused = in.read();
    } catch (IOException e) {
      throw SystemException.from(e, "open").withPath(file);
    }
    try {
      return KeyStore.getInstance(file.toFile(), password.toCharArray());
    } catch (IOException | GeneralSecurityException | IllegalArgumentException e) {
      throw explain(e, password).withPath(file);
    }
  }

  private static SystemException explain(Exception error, String password) {
    if (lacksAlgorithm(error)) {
      return unknownAlgorithm(error);
    }
    boolean ascii = US_ASCII.newEncoder().canEncode(password);
    if (error.getCause() instanceof UnrecoverableKeyException
        || (!ascii && String.valueOf(error.getMessage()).contains("Integrity check"))) {
      String limit = ascii ? "" : ", or this JDK needs one in ASCII";
      return failure("ERR_OSSL_BAD_DECRYPT", "the password does not open it" + limit, error);
    }
    if (error instanceof CertificateException) {
      return failure("ERR_OSSL_PEM_ASN1_LIB", "a certificate of the store is damaged", error);
    }
    if (error instanceof IOException) {
      String harm = error instanceof EOFException ? "cut short" : "damaged";
      return failure(UNSUPPORTED, "the key store is " + harm, error);
    }
    return failure(UNSUPPORTED, "expected a PKCS#12 or JKS key store", error);
  }

  private static boolean lacksAlgorithm(@Nullable Throwable error) {
    return error != null
        && (LACKS_ALGORITHM.matcher(error.toString()).find() || lacksAlgorithm(error.getCause()));
  }

  private static SystemException unknownAlgorithm(Exception error) {
    return failure(
        UNSUPPORTED,
        "the key store uses an old or unusual cipher or digest, which the JDK lacks. Convert it to"
            + " PEM with openssl pkcs12 -legacy, or export it again with AES-256",
        error);
  }

  private static SystemException failure(String code, String text, @Nullable Throwable cause) {
    return SystemException.of(code, text, "load", cause);
  }
}
