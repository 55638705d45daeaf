package io.phaseloop.http;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * An {@code http} or {@code https} URL, read by the URL standard as Node's {@code URL} does. Unlike
 * {@link java.net.URI}, it takes what people type, such as a space or a lone percent sign.
 * Immutable.
 *
 * <p>Text that is no such URL, or has a user name or a password, throws an {@link
 * IllegalArgumentException} with the code {@code ERR_INVALID_URL}.
 */
public final class Url {
  private static final Pattern SCHEME = Pattern.compile("([a-zA-Z][a-zA-Z0-9+.-]*+):");
  private static final Pattern PORT = Pattern.compile("0*[0-9]{1,5}");

  private final Origin origin;
  private final String pathname;

  // Each with its leading mark, or empty.
  private final String query;
  private final String fragment;

  private record Origin(boolean secure, String hostname, int port) {}

  private Url(Origin origin, String pathname, String query, String fragment) {
    this.origin = origin;
    this.pathname = pathname;
    this.query = query;
    this.fragment = fragment;
  }

  /** Parses an absolute URL. */
  public static Url parse(String url) {
    return read(requireNonNull(url, "url must not be null"), null);
  }

  /** Parses a URL that may be relative to this one: {@code new URL(reference, base)}. */
  public Url resolve(String reference) {
    return read(requireNonNull(reference, "reference must not be null"), this);
  }

  /** Like {@link #resolve}, for a header such as {@code Location}, whose characters are bytes. */
  public Url resolveHeader(String value) {
    return resolve(PercentEncoding.ofRawBytes(requireNonNull(value, "value must not be null")));
  }

  /** {@code http:} or {@code https:}. */
  public String protocol() {
    return origin.secure ? "https:" : "http:";
  }

  /** In lower case and in ASCII. An IPv6 address has its brackets. */
  public String hostname() {
    return origin.hostname;
  }

  /** The port, also where it is the scheme's default. */
  public int port() {
    return origin.port;
  }

  /** The host name, and the port unless that is the default. */
  public String host() {
    return port() == defaultPort(origin.secure) ? hostname() : hostname() + ":" + port();
  }

  /** Such as {@code https://example.com:8443}. */
  public String origin() {
    return protocol() + "//" + host();
  }

  /** The path, still escaped, with no {@code .} or {@code ..} segment. */
  public String pathname() {
    return pathname;
  }

  /** The query with its question mark, or empty. */
  public String search() {
    return query.length() > 1 ? query : "";
  }

  public UrlSearchParams searchParams() {
    return UrlSearchParams.parse(query);
  }

  /** The fragment with its {@code #}, or empty. */
  public String hash() {
    return fragment.length() > 1 ? fragment : "";
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Url url && toString().equals(url.toString());
  }

  @Override
  public int hashCode() {
    return toString().hashCode();
  }

  /** The whole URL: Node's {@code href}. */
  @Override
  public String toString() {
    return origin() + pathname + query + fragment;
  }

  private static Url read(String given, @Nullable Url base) {
    String text = given.trim().replace("\t", "").replace("\n", "").replace("\r", "");
    int fragmentAt = indexOrEnd(text, '#', 0);
    int queryAt = Math.min(indexOrEnd(text, '?', 0), fragmentAt);
    String fragment = PercentEncoding.FRAGMENT.encode(text.substring(fragmentAt));
    String query = PercentEncoding.QUERY.encode(text.substring(queryAt, fragmentAt));
    String rest = text.substring(0, queryAt).replace('\\', '/');

    Matcher scheme = SCHEME.matcher(rest);
    boolean secure;
    if (scheme.lookingAt()) {
      secure = scheme.group(1).equalsIgnoreCase("https");
      if (!secure && !scheme.group(1).equalsIgnoreCase("http")) {
        throw new InvalidUrlException("its scheme is neither http nor https");
      }
      rest = rest.substring(scheme.end());
    } else if (base != null) {
      secure = base.origin.secure;
    } else {
      throw new InvalidUrlException("it does not begin with http:// or https://");
    }

    if (base == null || base.origin.secure != secure || rest.startsWith("//")) {
      int hostAt = 0;
      while (rest.startsWith("/", hostAt)) {
        hostAt++;
      }
      int pathAt = indexOrEnd(rest, '/', hostAt);
      Origin origin = originOf(secure, rest.substring(hostAt, pathAt));
      return new Url(origin, normalize(rest.substring(pathAt)), query, fragment);
    }
    if (rest.isEmpty()) {
      return new Url(base.origin, base.pathname, query.isEmpty() ? base.query : query, fragment);
    }
    int directoryEnd = rest.startsWith("/") ? 0 : base.pathname.lastIndexOf('/') + 1;
    String path = normalize(base.pathname.substring(0, directoryEnd) + rest);
    return new Url(base.origin, path, query, fragment);
  }

  private static Origin originOf(boolean secure, String authority) {
    int hostAt = authority.lastIndexOf('@') + 1;
    if (hostAt > 1 && !authority.substring(0, hostAt).equals(":@")) {
      throw new InvalidUrlException(
          "it has a user name or a password. Use an Authorization header");
    }
    int colon = indexOrEnd(authority, ':', Math.max(hostAt, authority.lastIndexOf(']')));
    String digits = authority.substring(Math.min(colon + 1, authority.length()));
    int port =
        digits.isEmpty()
            ? defaultPort(secure)
            : PORT.matcher(digits).matches() ? Integer.parseInt(digits) : -1;
    if (port < 0 || port > 65_535) {
      throw new InvalidUrlException("its port is no number from 0 to 65535");
    }
    return new Origin(secure, UrlHosts.parse(authority.substring(hostAt, colon)), port);
  }

  /** Escapes a path that is empty or begins with a slash, and applies its dot segments. */
  static String normalize(String path) {
    String[] segments = PercentEncoding.PATH.encode(path).split("/", -1);
    List<String> kept = new ArrayList<>();
    for (int i = 1; i < segments.length; i++) {
      String plain = segments[i].toLowerCase(Locale.ROOT).replace("%2e", ".");
      if (plain.equals("..") && !kept.isEmpty()) {
        kept.remove(kept.size() - 1);
      }
      if (!plain.equals(".") && !plain.equals("..")) {
        kept.add(segments[i]);
      } else if (i == segments.length - 1) {
        kept.add("");
      }
    }
    return "/" + String.join("/", kept);
  }

  static int indexOrEnd(String text, char mark, int from) {
    int at = text.indexOf(mark, from);
    return at < 0 ? text.length() : at;
  }

  private static int defaultPort(boolean secure) {
    return secure ? 443 : 80;
  }
}
