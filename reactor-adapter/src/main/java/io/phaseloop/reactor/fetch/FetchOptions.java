package io.phaseloop.reactor.fetch;

import static java.util.Objects.requireNonNull;

import io.netty.handler.codec.http.DefaultHttpHeaders;
import io.netty.handler.codec.http.HttpHeaderValidationUtil;
import io.netty.handler.codec.http.HttpHeaders;
import io.phaseloop.AbortSignal;
import io.phaseloop.Promise;
import io.phaseloop.ThrowingFunction;
import io.phaseloop.dns.Dns;
import io.phaseloop.http.UrlSearchParams;
import io.phaseloop.internal.support.OptionValues;
import io.phaseloop.internal.support.Ranges;
import io.phaseloop.internal.util.Utf8;
import io.phaseloop.net.TlsOptions;
import io.phaseloop.net.internal.ClientChannels;
import io.phaseloop.stream.ReadableStream;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The second argument of {@link Fetch#fetch}. Immutable: each method returns a changed copy. Any
 * number of calls and loops may share one, unless its body is a stream.
 */
public final class FetchOptions {
  /** What to do about a redirect. */
  public enum Redirect {
    /** Follows up to 20. */
    FOLLOW,
    /** Gives it to the caller as the response. */
    MANUAL,
    /** Rejects with {@code ERR_HTTP_REDIRECT}. */
    ERROR
  }

  private static final Set<String> METHODS_IN_ANY_CASE =
      Set.of("DELETE", "GET", "HEAD", "OPTIONS", "POST", "PUT");
  private static final Set<String> FORBIDDEN_METHODS = Set.of("CONNECT", "TRACE", "TRACK");
  private static final Set<String> FORBIDDEN_HEADERS =
      Set.of("transfer-encoding", "keep-alive", "upgrade", "expect");
  private static final List<String> BODY_HEADERS =
      List.of(
          "content-encoding",
          "content-language",
          "content-location",
          "content-type",
          "content-length");
  private static final List<String> CREDENTIALS =
      List.of("authorization", "proxy-authorization", "cookie");
  private static final FetchOptions DEFAULTS = new FetchOptions(new Values());

  final Values values;

  private FetchOptions(Values values) {
    this.values = values;
  }

  /** A {@code GET} that follows redirects. */
  public static FetchOptions defaults() {
    return DEFAULTS;
  }

  /** As in Node, the six common methods may be in any case, but {@code PATCH} is sent as given. */
  public FetchOptions method(String name) {
    String upper = checkToken("method", name).toUpperCase(Locale.ROOT);
    if (FORBIDDEN_METHODS.contains(upper)) {
      throw new IllegalArgumentException("fetch cannot send a " + upper);
    }
    return with(copy -> copy.method = METHODS_IN_ANY_CASE.contains(upper) ? upper : name);
  }

  /**
   * Sets a header, in place of any of that name. As in Node, white space around the value is
   * dropped, and {@code Host} always comes from the URL.
   *
   * @throws IllegalArgumentException if the value has a line break, another control character or
   *     text outside Latin-1; or for {@code Transfer-Encoding}, {@code Keep-Alive}, {@code Upgrade}
   *     and {@code Expect}, which are the client's own
   */
  public FetchOptions header(String name, String value) {
    String checked = checkHeader(name, value);
    return with(copy -> copy.headers = values.headers.copy().set(name, checked));
  }

  /** Like {@link #header}, but joins the value to any that the header has already. */
  public FetchOptions appendHeader(String name, String value) {
    String checked = checkHeader(name, value);
    String before = values.headers.get(name);
    String separator = name.equalsIgnoreCase("cookie") ? "; " : ", ";
    return header(name, before == null ? checked : before + separator + checked);
  }

  /** Text, as UTF-8. Unless you set a type, it is {@code text/plain}. */
  public FetchOptions body(String text) {
    return body(Utf8.encode(text), null, "text/plain;charset=UTF-8");
  }

  /** A form, with its type. */
  public FetchOptions body(UrlSearchParams form) {
    ByteBuffer encoded = Utf8.encode(requireNonNull(form, "form must not be null").toString());
    return body(encoded, null, "application/x-www-form-urlencoded;charset=UTF-8");
  }

  /** Bytes. The buffer keeps its position, and its bytes must not change during a call. */
  public FetchOptions body(ByteBuffer data) {
    return body(requireNonNull(data, "data must not be null").slice(), null, null);
  }

  /**
   * A stream of the calling loop, which the call reads at the server's pace, and closes whatever
   * the outcome. It is sent in chunks unless you set {@code Content-Length}.
   */
  public FetchOptions body(ReadableStream<ByteBuffer> source) {
    return body(null, requireNonNull(source, "source must not be null"), null);
  }

  public FetchOptions redirect(Redirect mode) {
    requireNonNull(mode, "mode must not be null");
    return with(copy -> copy.redirect = mode);
  }

  /** Stops the call, or later its body, with the signal's reason. */
  public FetchOptions signal(AbortSignal signal) {
    requireNonNull(signal, "signal must not be null");
    return with(copy -> copy.signal = signal);
  }

  /** Whom to trust, and this side's keys. Only calls with the same instance share connections. */
  public FetchOptions tls(TlsOptions options) {
    requireNonNull(options, "options must not be null");
    return with(copy -> copy.tls = options);
  }

  /**
   * Finds a host's addresses, in place of {@link Dns#lookup}. Only calls with the same instance
   * share connections.
   */
  public FetchOptions lookup(
      ThrowingFunction<? super String, ? extends Promise<List<InetAddress>>> lookup) {
    requireNonNull(lookup, "lookup must not be null");
    return with(copy -> copy.lookup = lookup);
  }

  /** How long the server may take to answer: 5 minutes by default, and no limit if zero. */
  public FetchOptions headersTimeout(Duration limit) {
    Ranges.checkNotNegative("headersTimeout", limit);
    return with(copy -> copy.headersTimeout = limit);
  }

  /** How long the server may pause in its body: 5 minutes by default, and no limit if zero. */
  public FetchOptions bodyTimeout(Duration limit) {
    Ranges.checkNotNegative("bodyTimeout", limit);
    return with(copy -> copy.bodyTimeout = limit);
  }

  boolean hasBody() {
    return values.bytes != null || values.stream != null;
  }

  boolean isGetOrHead() {
    return values.method.equals("GET") || values.method.equals("HEAD");
  }

  FetchOptions asGet() {
    return without(BODY_HEADERS).body(null, null, null).method("GET");
  }

  FetchOptions withoutCredentials() {
    return without(CREDENTIALS).tls(ClientChannels.tls(values.tls).forAnotherServer());
  }

  private FetchOptions without(List<String> names) {
    HttpHeaders rest = values.headers.copy();
    names.forEach(rest::remove);
    return with(copy -> copy.headers = rest);
  }

  private FetchOptions body(
      @Nullable ByteBuffer data,
      @Nullable ReadableStream<ByteBuffer> source,
      @Nullable String type) {
    return with(
        copy -> {
          copy.bytes = data;
          copy.stream = source;
          copy.impliedType = type;
        });
  }

  private FetchOptions with(Consumer<Values> change) {
    return new FetchOptions(values.changed(change));
  }

  private static String checkToken(String what, String text) {
    requireNonNull(text, "name must not be null");
    // Netty looks only at the low byte of each character.
    if (text.isEmpty()
        || text.chars().anyMatch(each -> each > '~')
        || HttpHeaderValidationUtil.validateToken(text) >= 0) {
      throw new IllegalArgumentException(
          "\"%s\" is no valid %s".formatted(text.replaceAll("\\p{Cc}", "?"), what));
    }
    return text;
  }

  /** No message quotes the value, which may be a secret. */
  private static String checkHeader(String name, String given) {
    String lower = checkToken("header name", name).toLowerCase(Locale.ROOT);
    if (FORBIDDEN_HEADERS.contains(lower)) {
      throw new IllegalArgumentException("fetch does not let you set the header " + name);
    }
    String value = requireNonNull(given, "value must not be null").trim();
    if (value.chars().anyMatch(c -> (c < ' ' && c != '\t') || c == 0x7F || c > 0xFF)) {
      throw new IllegalArgumentException(
          "The value of " + name + " has a control character, or text outside Latin-1. Encode it");
    }
    if (lower.equals("content-length") && !value.matches("[0-9]{1,18}")) {
      throw new IllegalArgumentException("Content-Length must be one number of bytes");
    }
    if (lower.equals("connection") && !value.matches("(?i)close|keep-alive")) {
      throw new IllegalArgumentException("Connection must be close or keep-alive");
    }
    return value;
  }

  static final class Values extends OptionValues<Values> {
    String method = "GET";
    HttpHeaders headers = new DefaultHttpHeaders();
    @Nullable ByteBuffer bytes;
    @Nullable ReadableStream<ByteBuffer> stream;
    @Nullable String impliedType;
    Redirect redirect = Redirect.FOLLOW;
    @Nullable AbortSignal signal;
    TlsOptions tls = TlsOptions.defaults();
    ThrowingFunction<? super String, ? extends Promise<List<InetAddress>>> lookup = Dns::lookup;
    Duration headersTimeout = Duration.ofMinutes(5);
    Duration bodyTimeout = Duration.ofMinutes(5);
  }
}
