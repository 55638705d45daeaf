package io.phaseloop.net.internal.tls;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.toUnmodifiableSet;

import io.netty.util.NetUtil;
import java.net.IDN;
import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.net.ssl.ExtendedSSLSession;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLSession;

/**
 * The host names that a certificate is for, by Node's rules. Under a private authority the JDK
 * accepts {@code *.com} and a wildcard in any label, and it refuses every name with an underscore.
 */
public final class HostNames {
  private static final String ALTERNATIVE_NAMES = "2.5.29.17";

  // Tags.
  private static final int DNS_NAME = 0x82;
  private static final int PERMITTED = 0xa0;

  /**
   * Only ASCII is matched, since other letters, such as the Kelvin sign, become ASCII in lower
   * case.
   */
  private static final Pattern PRINTABLE_ASCII = Pattern.compile("[!-~]+");

  /**
   * Finds the common name. The first branch skips an escaped character, so that text inside another
   * field cannot pass for it.
   */
  private static final Pattern COMMON_NAME =
      Pattern.compile("\\\\.|(?:^|[,+])CN=([^,+\\\\]+)(?=$|[,+])");

  /** One star, in the first of at least three labels. */
  private static final Pattern WILDCARD =
      Pattern.compile("(?!xn--)([^.*]*)\\*([^.*]*\\.[^.*]+\\.[^*]+)");

  private HostNames() {}

  public static boolean isAddress(String host) {
    return NetUtil.isValidIpV4Address(host) || NetUtil.isValidIpV6Address(host);
  }

  /** In lower case. The common name counts only if there is no other. */
  static Set<String> of(X509Certificate certificate) throws CertificateParsingException {
    List<String> names = new ArrayList<>(alternativeNames(certificate));
    Matcher common = COMMON_NAME.matcher(certificate.getSubjectX500Principal().getName());
    while (names.isEmpty() && common.find()) {
      if (common.group(1) != null) {
        names.add(common.group(1));
      }
    }
    return names.stream()
        .filter(PRINTABLE_ASCII.asMatchPredicate())
        .map(name -> name.toLowerCase(Locale.ROOT))
        .collect(toUnmodifiableSet());
  }

  static boolean cover(Set<String> names, String host) {
    return inAscii(host)
        .filter(ascii -> names.stream().anyMatch(name -> matches(name, ascii)))
        .isPresent();
  }

  /** Whether an authority's name constraints permit a host name, and do not exclude it. */
  static boolean isWithin(Der constraints, String host) {
    String ascii = inAscii(host).orElse(host);
    for (Der subtrees : constraints.children()) {
      List<String> domains = dnsNames(subtrees.children().stream().map(each -> each.child(0)));
      boolean listed = domains.stream().anyMatch(domain -> isIn(domain, ascii));
      if (subtrees.tag == PERMITTED ? (!listed && !domains.isEmpty()) : listed) {
        return false;
      }
    }
    return true;
  }

  /** A domain that starts with a dot has only the names below it, and an empty one has all. */
  private static boolean isIn(String domain, String host) {
    String lower = domain.toLowerCase(Locale.ROOT);
    return (lower.isEmpty() || lower.startsWith("."))
        ? host.endsWith(lower)
        : ("." + host).endsWith("." + lower);
  }

  /**
   * Reads the alternative names without the JDK. If one entry is odd, such as a URI with no scheme,
   * JDK 17 drops them all and falls back on the common name, and JDK 25 throws.
   */
  private static List<String> alternativeNames(X509Certificate certificate)
      throws CertificateParsingException {
    try {
      Der names = Der.extension(certificate, ALTERNATIVE_NAMES);
      if (names == null) {
        return List.of();
      }
      // Each kind of name has a tag from 0 to 8 in the context class, with or without the bit 0x20.
      if (names.tag != Der.SEQUENCE
          || names.children().stream()
              .anyMatch(name -> (name.tag & 0xd0) != 0x80 || (name.tag & 0x0f) > 8)) {
        throw new IllegalArgumentException("not a list of names");
      }
      return dnsNames(names.children().stream());
    } catch (RuntimeException damaged) {
      throw new CertificateParsingException("its host names are damaged", damaged);
    }
  }

  private static List<String> dnsNames(Stream<Der> names) {
    return names
        .filter(name -> name.tag == DNS_NAME)
        .map(name -> new String(name.content, ISO_8859_1))
        .toList();
  }

  private static Optional<String> inAscii(String host) {
    try {
      return Optional.of(IDN.toASCII(host).toLowerCase(Locale.ROOT));
    } catch (IllegalArgumentException notAName) {
      return Optional.empty();
    }
  }

  private static boolean matches(String name, String host) {
    Matcher wildcard = WILDCARD.matcher(name);
    return wildcard.matches()
        ? host.matches(
            Pattern.quote(wildcard.group(1)) + "[^.]*" + Pattern.quote(wildcard.group(2)))
        : name.equals(host);
  }

  /** The name that the client asked for (SNI). */
  public static Optional<String> requestedIn(SSLSession session) {
    return ((ExtendedSSLSession) session)
        .getRequestedServerNames().stream()
            .filter(SNIHostName.class::isInstance)
            .map(name -> ((SNIHostName) name).getAsciiName())
            .findFirst();
  }
}
