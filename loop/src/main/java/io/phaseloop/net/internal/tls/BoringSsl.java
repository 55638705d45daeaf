package io.phaseloop.net.internal.tls;

import io.netty.handler.ssl.OpenSsl;
import java.security.GeneralSecurityException;
import java.security.Security;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.TrustManager;

/**
 * Whether servers may use BoringSSL, through Netty's optional binding. This class loads without the
 * binding. Asking loads a native library, so ask on the pool.
 */
public final class BoringSsl {
  /** BoringSSL always enables these, so the JDK must too. */
  private static final List<String> SUITES =
      List.of("TLS_AES_128_GCM_SHA256", "TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256");

  /**
   * Finds an entry of {@code jdk.tls.disabledAlgorithms} that limits the groups, signatures or keys
   * of TLS 1.3. The JDK's own entries do not, and {@code EC keySize < 224} is one of them.
   */
  private static final Pattern RESTRICTION =
      Pattern.compile(
          "(?i)25519|XDH|secp(256|384|521)r1|pss|SHA-?(256|384|512)"
              + "|\\b(RSA|EC) +keySize(?! *< *224\\b)|(^|,) *(RSA|EC|ECDSA|ECDHE) *(,|$)");

  private static final List<String> JDK_SETTINGS =
      List.of(
          "jdk.tls.namedGroups",
          "jdk.tls.server.SignatureSchemes",
          "jdk.tls.server.cipherSuites",
          "jdk.tls.server.disableExtensions",
          "jdk.tls.server.enableSessionTicketExtension",
          "jdk.tls.server.enableStatusRequestExtension",
          "jdk.tls.server.protocols",
          "jdk.tls.server.sessionTicketTimeout",
          "javax.net.debug");

  private BoringSsl() {}

  /** False without the binding, and wherever the JDK's TLS has been set up in a way of its own. */
  public static boolean isUsable() {
    String disabled = Objects.toString(Security.getProperty("jdk.tls.disabledAlgorithms"), "");
    return isLoaded()
        && JDK_SETTINGS.stream().allMatch(name -> System.getProperty(name) == null)
        && !RESTRICTION.matcher(disabled).find()
        && jdkHasItsDefaults();
  }

  /** The binding may be of a version that Netty cannot link, or out of this module's sight. */
  private static boolean isLoaded() {
    try {
      return OpenSsl.isAvailable()
          && OpenSsl.versionString().equals("BoringSSL")
          && BoringServer.isLinked();
    } catch (LinkageError unreachable) {
      return false;
    }
  }

  private static boolean jdkHasItsDefaults() {
    try {
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(new KeyManager[0], new TrustManager[0], null);
      SSLEngine engine = context.createSSLEngine();
      engine.setUseClientMode(false);
      return context.getProvider().getName().equals("SunJSSE")
          && List.of(engine.getEnabledProtocols()).contains("TLSv1.3")
          && List.of(engine.getEnabledCipherSuites()).containsAll(SUITES);
    } catch (GeneralSecurityException unusual) {
      return false;
    }
  }
}
