package io.phaseloop.net.internal.tls;

import java.security.cert.X509Certificate;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Set;

/** A side of a connection, as a use that a certificate may be limited to. */
enum CertificatePurpose {
  // Object identifiers are in hex, as they are encoded.
  SERVER("2b06010505070301"),
  CLIENT("2b06010505070302");

  private static final String ANY = "551d2500";
  private static final String EXTENDED_KEY_USAGE = "2.5.29.37";

  private final String id;

  CertificatePurpose(String id) {
    this.id = id;
  }

  /** Those that the extended key usage allows: all if there is none, and none if it is damaged. */
  static Set<CertificatePurpose> of(X509Certificate certificate) {
    try {
      Der usage = Der.extension(certificate, EXTENDED_KEY_USAGE);
      return usage == null ? EnumSet.allOf(CertificatePurpose.class) : listedIn(usage);
    } catch (RuntimeException damaged) {
      return EnumSet.noneOf(CertificatePurpose.class);
    }
  }

  static Set<CertificatePurpose> listedIn(Der identifiers) {
    Set<CertificatePurpose> listed = EnumSet.allOf(CertificatePurpose.class);
    listed.removeIf(
        purpose ->
            identifiers.children().stream()
                .map(Der::hex)
                .noneMatch(id -> id.equals(purpose.id) || id.equals(ANY)));
    return listed;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
