package io.phaseloop.net;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.netty.buffer.Unpooled;
import io.netty.handler.ssl.SslHandler;
import io.phaseloop.Promise;
import io.phaseloop.SystemException;
import io.phaseloop.ThrowingFunction;
import io.phaseloop.ThrowingSupplier;
import io.phaseloop.WorkerPool;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.security.UnrecoverableKeyException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import org.jspecify.annotations.Nullable;

/**
 * Who one side is and whom it trusts. It reads its files once, on the pool, and keeps the JDK's
 * context with the sessions that can be resumed. So whatever changes the check of a peer must make
 * new credentials. Thread-safe.
 */
final class Credentials {
  /** Reads keys, given the passphrase. */
  interface Keys extends ThrowingFunction<Optional<String>, List<Identity>> {}

  /** Reads the certificates of authorities. */
  interface Authorities extends ThrowingSupplier<List<X509Certificate>> {}

  static final Credentials NONE = new Credentials(List.of(), List.of(), null, true);

  final boolean rejectsUnauthorized;
  private final List<Keys> keys;
  private final List<Authorities> authorities;
  private final @Nullable String passphrase;

  /** Written under this object's lock. A failure is not kept, so a mended file is read again. */
  private volatile @Nullable SSLContext context;

  private Credentials(
      List<Keys> keys,
      List<Authorities> authorities,
      @Nullable String passphrase,
      boolean rejectsUnauthorized) {
    this.keys = keys;
    this.authorities = authorities;
    this.passphrase = passphrase;
    this.rejectsUnauthorized = rejectsUnauthorized;
  }

  Credentials withKeys(Keys more) {
    return new Credentials(append(keys, more), authorities, passphrase, rejectsUnauthorized);
  }

  Credentials withAuthorities(Authorities more) {
    return new Credentials(keys, append(authorities, more), passphrase, rejectsUnauthorized);
  }

  Credentials withPassphrase(String given) {
    return new Credentials(keys, authorities, given, rejectsUnauthorized);
  }

  Credentials rejectingUnauthorized(boolean rejects) {
    return new Credentials(keys, authorities, passphrase, rejects);
  }

  boolean hasKeys() {
    return !keys.isEmpty();
  }

  Promise<SSLContext> context() {
    SSLContext loaded = context;
    return loaded != null
        ? Promise.resolve(loaded)
        : WorkerPool.current().files().submit(this::load);
  }

  /** Blocks. */
  static KeyStore readStore(Path file, String password) throws SystemException {
    try {
      // The JDK would answer a missing file with no code.
      Files.newInputStream(file).close();
    } catch (IOException e) {
      throw SystemException.from(e, "open").withPath(file);
    }
    try {
      return KeyStore.getInstance(file.toFile(), password.toCharArray());
    } catch (IOException | GeneralSecurityException | IllegalArgumentException e) {
      String limit =
          US_ASCII.newEncoder().canEncode(password) ? "" : ", or this JDK needs one in ASCII";
      throw e.getCause() instanceof UnrecoverableKeyException
          ? failure("ERR_OSSL_BAD_DECRYPT", "the password does not open it" + limit, e)
              .withPath(file)
          : failure("ERR_OSSL_UNSUPPORTED", "expected a PKCS#12 or JKS key store", e)
              .withPath(file);
    }
  }

  static List<Identity> identitiesOf(KeyStore store, String password) throws SystemException {
    try {
      return notEmpty(Identity.allOf(store, password), "private key");
    } catch (GeneralSecurityException e) {
      throw failure("ERR_OSSL_BAD_DECRYPT", "the password does not open a key of the store", e);
    }
  }

  static List<X509Certificate> authoritiesOf(KeyStore store)
      throws SystemException, KeyStoreException {
    List<X509Certificate> certificates = new ArrayList<>();
    for (String alias : Collections.list(store.aliases())) {
      if (store.getCertificate(alias) instanceof X509Certificate certificate) {
        certificates.add(certificate);
      }
    }
    return notEmpty(certificates, "trusted certificate");
  }

  private synchronized SSLContext load() throws Exception {
    SSLContext loaded = context;
    if (loaded == null) {
      List<Identity> identities = new ArrayList<>();
      for (Keys each : keys) {
        identities.addAll(each.apply(Optional.ofNullable(passphrase)));
      }
      List<X509Certificate> trusted = new ArrayList<>();
      for (Authorities each : authorities) {
        trusted.addAll(each.get());
      }
      loaded = SSLContext.getInstance("TLS");
      loaded.init(
          new KeyManager[] {new KeyChooser(identities)},
          new TrustManager[] {new PeerCheck(trusted, rejectsUnauthorized)},
          null);
      // Netty's first look at a record has it probe the JDK, which is no job for a loop.
      SslHandler.isEncrypted(Unpooled.wrappedBuffer(new byte[5]), false);
      context = loaded;
    }
    return loaded;
  }

  private static <T> List<T> notEmpty(List<T> found, String what) throws SystemException {
    if (found.isEmpty()) {
      throw failure("ERR_OSSL_UNSUPPORTED", "the key store has no " + what, null);
    }
    return found;
  }

  private static SystemException failure(String code, String text, @Nullable Throwable cause) {
    return SystemException.of(code, text, "load", cause);
  }

  private static <T> List<T> append(List<T> list, T last) {
    return Stream.concat(list.stream(), Stream.of(last)).toList();
  }
}
