package io.phaseloop.net;

import io.netty.util.NetUtil;
import java.net.IDN;
import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The host names that a certificate is for, by Node's rules. Under a private authority the JDK
 * accepts {@code *.com} and a wildcard in any label, and it refuses every name with an underscore.
 */
final class HostNames {
  private static final Integer DNS_NAME = 2;

  /** The first branch steps over an escape, so that no other field can pose as this one. */
  private static final Pattern COMMON_NAME =
      Pattern.compile("\\\\.|(?:^|[,+])CN=([^,+\\\\]+)(?=$|[,+])");

  /** One star, in the first of at least three labels. */
  private static final Pattern WILDCARD =
      Pattern.compile("(?!xn--)([^.*]*)\\*([^.*]*\\.[^.*]+\\.[^*]+)");

  private HostNames() {}

  static boolean isAddress(String host) {
    return NetUtil.isValidIpV4Address(host) || NetUtil.isValidIpV6Address(host);
  }

  /** In lower case. The common name counts only if there is no other. */
  static Set<String> of(X509Certificate certificate) throws CertificateParsingException {
    Set<String> names = new HashSet<>();
    Collection<List<?>> alternatives = certificate.getSubjectAlternativeNames();
    for (List<?> name : alternatives == null ? List.<List<?>>of() : alternatives) {
      if (DNS_NAME.equals(name.get(0))) {
        names.add(name.get(1).toString().toLowerCase(Locale.ROOT));
      }
    }
    Matcher common = COMMON_NAME.matcher(certificate.getSubjectX500Principal().getName());
    while (names.isEmpty() && common.find()) {
      if (common.group(1) != null) {
        names.add(common.group(1).toLowerCase(Locale.ROOT));
      }
    }
    return Set.copyOf(names);
  }

  static boolean cover(Set<String> names, String host) {
    String ascii;
    try {
      ascii = IDN.toASCII(host).toLowerCase(Locale.ROOT);
    } catch (IllegalArgumentException notAName) {
      return false;
    }
    return names.stream().anyMatch(name -> matches(name, ascii));
  }

  private static boolean matches(String name, String host) {
    Matcher wildcard = WILDCARD.matcher(name);
    return wildcard.matches()
        ? host.matches(
            Pattern.quote(wildcard.group(1)) + "[^.]*" + Pattern.quote(wildcard.group(2)))
        : name.equals(host);
  }
}
