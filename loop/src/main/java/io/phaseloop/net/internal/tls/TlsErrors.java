package io.phaseloop.net.internal.tls;

import io.netty.handler.ssl.NotSslRecordException;
import io.netty.handler.ssl.SslClosedEngineException;
import io.phaseloop.SystemException;
import java.security.GeneralSecurityException;
import java.security.cert.CertPathBuilderException;
import java.security.cert.CertPathValidatorException;
import java.security.cert.CertPathValidatorException.BasicReason;
import java.security.cert.CertificateException;
import java.security.cert.PKIXReason;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import javax.security.auth.x500.X500Principal;
import org.jspecify.annotations.Nullable;

/** Gives TLS failures the codes that Node has from OpenSSL. */
public final class TlsErrors {
  private static final Pattern ALERT = Pattern.compile("Received fatal alert: (\\w+)");

  private static final Pattern BORING_ALERT = Pattern.compile("(?:SSLV3|TLSV1)_(?:ALERT_)?(\\w+)");

  /** The reasons of BoringSSL that are also codes of the JDK's failures. */
  private static final Set<String> SHARED_REASONS =
      Set.of("DECRYPTION_FAILED_OR_BAD_RECORD_MAC", "TOO_MANY_KEY_UPDATES", "WRONG_VERSION_NUMBER");

  /** OpenSSL names an alert after the version that brought it. The others came with TLS 1. */
  private static final Set<String> ALERTS_OF_SSL3 =
      Set.of(
          "UNEXPECTED_MESSAGE",
          "BAD_RECORD_MAC",
          "HANDSHAKE_FAILURE",
          "BAD_CERTIFICATE",
          "UNSUPPORTED_CERTIFICATE",
          "CERTIFICATE_REVOKED",
          "CERTIFICATE_EXPIRED",
          "CERTIFICATE_UNKNOWN",
          "ILLEGAL_PARAMETER");

  private static final Set<String> ALERTS_OF_TLS13 =
      Set.of("CERTIFICATE_REQUIRED", "MISSING_EXTENSION");

  /** The JDK tells these apart only in words. */
  private static final List<Map.Entry<String, String>> BY_WORDING =
      List.of(
          Map.entry("client certificate chain", "ERR_SSL_PEER_DID_NOT_RETURN_A_CERTIFICATE"),
          Map.entry("cipher suites in common", "ERR_SSL_NO_SHARED_CIPHER"),
          Map.entry("application layer protocol", "ERR_SSL_NO_APPLICATION_PROTOCOL"),
          Map.entry("protocol version", "ERR_SSL_UNSUPPORTED_PROTOCOL"),
          Map.entry("Client requested protocol", "ERR_SSL_UNSUPPORTED_PROTOCOL"),
          Map.entry("Tag mismatch", "ERR_SSL_DECRYPTION_FAILED_OR_BAD_RECORD_MAC"));

  private static final Map<CertPathValidatorException.Reason, String> BY_REASON =
      Map.of(
          BasicReason.EXPIRED, "CERT_HAS_EXPIRED",
          BasicReason.NOT_YET_VALID, "CERT_NOT_YET_VALID",
          BasicReason.REVOKED, "CERT_REVOKED",
          BasicReason.INVALID_SIGNATURE, "CERT_SIGNATURE_FAILURE",
          PKIXReason.NOT_CA_CERT, "INVALID_CA",
          PKIXReason.PATH_TOO_LONG, "PATH_LENGTH_EXCEEDED");

  private TlsErrors() {}

  public static SystemException of(String code, String description, @Nullable Throwable cause) {
    return SystemException.of(code, description, "tls", cause);
  }

  /** What is no failure of TLS is returned as it is. */
  public static Throwable coded(Throwable error) {
    SystemException ours = find(error, SystemException.class);
    SSLException failure = find(error, SSLException.class);
    if (ours != null || failure == null) {
      return ours == null ? error : ours;
    }
    if (failure instanceof NotSslRecordException) {
      // Netty's message quotes what the peer sent, which may be a password.
      return of("ERR_SSL_WRONG_VERSION_NUMBER", "the peer does not speak TLS", null);
    }
    if (failure instanceof SslClosedEngineException) {
      return SystemException.of("EPIPE", "write", failure);
    }
    String message = String.valueOf(failure.getMessage());
    if (message.contains("writing TLS control frames") && failure.getCause() != null) {
      // The connection broke under a write of Netty's own.
      return failure.getCause();
    }
    Matcher alert = ALERT.matcher(message);
    if (alert.find()) {
      return ofAlert(alert.group(1), failure);
    }
    String code =
        BY_WORDING.stream()
            .filter(wording -> message.contains(wording.getKey()))
            .map(Map.Entry::getValue)
            .findFirst()
            .orElse("EPROTO");
    return of(code, message, failure);
  }

  /** Gives one of BoringSSL's reasons the code that the same failure has on the JDK's engine. */
  static SystemException ofBoringSsl(String reason) {
    Matcher alert = BORING_ALERT.matcher(reason);
    if (alert.matches()) {
      return ofAlert(alert.group(1).toLowerCase(Locale.ROOT), null);
    }
    String description = reason.toLowerCase(Locale.ROOT).replace('_', ' ');
    return of(SHARED_REASONS.contains(reason) ? "ERR_SSL_" + reason : "EPROTO", description, null);
  }

  private static SystemException ofAlert(String alert, @Nullable Throwable cause) {
    String name = alert.toUpperCase(Locale.ROOT);
    String version =
        ALERTS_OF_SSL3.contains(name)
            ? "SSL/TLS"
            : ALERTS_OF_TLS13.contains(name) ? "TLSV13" : "TLSV1";
    return of("ERR_SSL_" + version + "_ALERT_" + name, "the peer sent the alert " + alert, cause);
  }

  /** Null if the certificate is valid now. */
  static @Nullable SystemException ofDates(X509Certificate certificate) {
    Instant now = Instant.now();
    Instant from = certificate.getNotBefore().toInstant();
    Instant until = certificate.getNotAfter().toInstant();
    if (now.isAfter(until)) {
      return of("CERT_HAS_EXPIRED", describe(certificate) + " expired at " + until, null);
    }
    return now.isBefore(from)
        ? of("CERT_NOT_YET_VALID", describe(certificate) + " is not valid until " + from, null)
        : null;
  }

  static SystemException ofName(
      X509Certificate certificate, String host, @Nullable Throwable cause) {
    return of("ERR_TLS_CERT_ALTNAME_INVALID", describe(certificate) + " is not for " + host, cause);
  }

  static SystemException ofPurpose(X509Certificate certificate, CertificatePurpose purpose) {
    return of(
        "INVALID_PURPOSE", describe(certificate) + " is not meant for " + purpose + "s", null);
  }

  static SystemException ofRefusal(
      String code, X509Certificate certificate, String reason, @Nullable Throwable cause) {
    return of(code, describe(certificate) + " is refused: " + reason, cause);
  }

  /**
   * Says why the JDK has refused a chain. {@code unfit} has the authorities that it was not shown,
   * each with the reason.
   */
  static SystemException ofChain(
      X509Certificate[] chain,
      @Nullable String host,
      Map<X500Principal, SystemException> unfit,
      CertificateException refusal) {
    CertPathValidatorException invalid = find(refusal, CertPathValidatorException.class);
    if (find(refusal, CertPathBuilderException.class) != null
        || (invalid != null && invalid.getReason() == PKIXReason.NO_TRUST_ANCHOR)) {
      return Arrays.stream(chain)
          .flatMap(each -> Stream.ofNullable(unfit.get(each.getIssuerX500Principal())))
          .findFirst()
          .orElseGet(() -> untrusted(chain, refusal));
    }
    String message = String.valueOf(refusal.getMessage());
    // Only the check of the name throws the plain class with no cause.
    if (host != null
        && refusal.getClass() == CertificateException.class
        && find(refusal.getCause(), GeneralSecurityException.class) == null) {
      return ofName(chain[0], host, refusal);
    }
    String code =
        invalid != null
            ? BY_REASON.getOrDefault(invalid.getReason(), "CERT_REJECTED")
            : message.toLowerCase(Locale.ROOT).contains("usage")
                ? "INVALID_PURPOSE"
                : "CERT_REJECTED";
    return ofRefusal(code, chain[0], message, refusal);
  }

  private static SystemException untrusted(X509Certificate[] chain, Throwable cause) {
    String subject = describe(chain[0]);
    X509Certificate top = chain[chain.length - 1];
    boolean selfSigned = top.getIssuerX500Principal().equals(top.getSubjectX500Principal());
    if (selfSigned && chain.length == 1) {
      return of("DEPTH_ZERO_SELF_SIGNED_CERT", subject + " is self-signed and not trusted", cause);
    }
    String code =
        selfSigned
            ? "SELF_SIGNED_CERT_IN_CHAIN"
            : chain.length == 1
                ? "UNABLE_TO_VERIFY_LEAF_SIGNATURE"
                : "UNABLE_TO_GET_ISSUER_CERT_LOCALLY";
    return of(
        code,
        subject + " leads to " + top.getIssuerX500Principal() + ", which is not trusted",
        cause);
  }

  private static String describe(X509Certificate certificate) {
    return "the certificate of " + certificate.getSubjectX500Principal();
  }

  private static <T> @Nullable T find(@Nullable Throwable error, Class<T> type) {
    for (Throwable each = error; each != null; each = each.getCause()) {
      if (type.isInstance(each)) {
        return type.cast(each);
      }
    }
    return null;
  }
}
