package io.phaseloop.http;

import io.netty.util.NetUtil;
import java.net.IDN;
import java.net.InetAddress;
import java.util.Locale;
import java.util.regex.Pattern;

/** Brings the host of a URL into its one form, so that two origins can be compared as text. */
final class UrlHosts {
  private static final String FORBIDDEN = " #%/:<>?@[\\]^|";

  /** The JDK follows IDNA 2003, which turns a name with one of these into another site's. */
  private static final String MISREAD_BY_THE_JDK = "\u00DF\u1E9E\u03C2\u200C\u200D";

  private static final Pattern IPV6 = Pattern.compile("\\[[0-9a-fA-F:.]+]");
  private static final Pattern NUMBER = Pattern.compile("[0-9]+|0x[0-9a-f]*");

  private UrlHosts() {}

  static String parse(String text) {
    if (text.startsWith("[")) {
      InetAddress address =
          IPV6.matcher(text).matches() && NetUtil.isValidIpV6Address(text)
              ? NetUtil.getByName(text.substring(1, text.length() - 1), true)
              : null;
      if (address == null) {
        throw new InvalidUrlException("its host is no IPv6 address");
      }
      return "[" + NetUtil.toAddressString(address) + "]";
    }
    String host = toAscii(text.indexOf('%') < 0 ? text : PercentEncoding.decode(text));
    for (int i = 0; i < host.length(); i++) {
      if (Character.isISOControl(host.charAt(i)) || FORBIDDEN.indexOf(host.charAt(i)) >= 0) {
        throw new InvalidUrlException("its host has a character that no host can have");
      }
    }
    if (host.isEmpty()) {
      throw new InvalidUrlException("it has no host");
    }
    String labels = host.endsWith(".") ? host.substring(0, host.length() - 1) : host;
    boolean endsInNumber = NUMBER.matcher(labels.substring(labels.lastIndexOf('.') + 1)).matches();
    return endsInNumber ? ipv4(labels.split("\\.", -1)) : host;
  }

  private static String toAscii(String name) {
    for (int i = 0; i < name.length(); i++) {
      if (name.charAt(i) >= 0x80) {
        return punycode(name);
      }
    }
    return name.toLowerCase(Locale.ROOT);
  }

  private static String punycode(String name) {
    if (name.chars().anyMatch(each -> MISREAD_BY_THE_JDK.indexOf(each) >= 0)) {
      throw new InvalidUrlException("the JDK cannot encode its host. Give the xn-- form");
    }
    try {
      return IDN.toASCII(name).toLowerCase(Locale.ROOT);
    } catch (IllegalArgumentException e) {
      throw new InvalidUrlException("its host is no domain name");
    }
  }

  /** A part may be octal or hexadecimal, and the last one fills all the bytes that are left. */
  private static String ipv4(String[] parts) {
    long address = 0;
    for (int i = 0; i < parts.length; i++) {
      boolean last = i == parts.length - 1;
      long value = parts.length > 4 ? -1 : number(parts[i]);
      if (value < 0 || value >= 1L << (last ? 8 * (4 - i) : 8)) {
        throw new InvalidUrlException("its host ends in a number, but is no IPv4 address");
      }
      address |= last ? value : value << (8 * (3 - i));
    }
    return NetUtil.intToIpAddress((int) address);
  }

  /** Negative if it is none. */
  private static long number(String part) {
    try {
      return part.equals("0x") ? 0 : NUMBER.matcher(part).matches() ? Long.decode(part) : -1;
    } catch (NumberFormatException e) {
      return -1;
    }
  }
}
