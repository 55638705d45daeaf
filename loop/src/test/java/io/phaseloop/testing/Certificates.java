package io.phaseloop.testing;

import java.io.IOException;
import java.io.InputStream;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/**
 * The files that {@code make.sh} lists. {@code ec.pem} with {@code ec.key} is for localhost and the
 * loopback addresses until the year 9999, and {@code root.pem} has signed it.
 */
public final class Certificates {
  private static final char[] PASSWORD = "secret".toCharArray();

  private Certificates() {}

  public static Path file(String name) {
    try {
      return Path.of(Certificates.class.getResource("/certificates/make.sh").toURI())
          .resolveSibling(name);
    } catch (URISyntaxException e) {
      throw new AssertionError(e);
    }
  }

  /** A new context of the JDK's own making, which shows {@code ec.pem} and trusts the root. */
  public static SSLContext jdk() throws IOException {
    try (InputStream root = Files.newInputStream(file("root.pem"))) {
      KeyManagerFactory keys = KeyManagerFactory.getInstance("SunX509");
      keys.init(KeyStore.getInstance(file("ec.p12").toFile(), PASSWORD), PASSWORD);
      KeyStore roots = KeyStore.getInstance("PKCS12");
      roots.load(null, null);
      roots.setCertificateEntry(
          "root", CertificateFactory.getInstance("X.509").generateCertificate(root));
      TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
      trust.init(roots);
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
      return context;
    } catch (GeneralSecurityException e) {
      throw new AssertionError(e);
    }
  }
}
