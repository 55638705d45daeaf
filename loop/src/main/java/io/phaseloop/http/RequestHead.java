package io.phaseloop.http;

import static io.netty.handler.codec.http.HttpHeaderNames.CONNECTION;
import static io.netty.handler.codec.http.HttpHeaderNames.CONTENT_LENGTH;
import static io.netty.handler.codec.http.HttpHeaderNames.EXPECT;
import static io.netty.handler.codec.http.HttpHeaderNames.HOST;
import static io.netty.handler.codec.http.HttpHeaderNames.TRANSFER_ENCODING;
import static io.netty.handler.codec.http.HttpHeaderNames.UPGRADE;

import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** The head of a request that the server accepts, and what it means for the connection. */
@SuppressWarnings("ReferenceEquality") // Netty gives its constants for the exact spellings only.
final class RequestHead {
  private static final Pattern WHOLE_URL = Pattern.compile("[A-Za-z]+://");

  final HttpRequest message;
  final boolean hasBody;
  final boolean isChunked;
  final boolean isHttp11;
  final boolean keepAlive;
  final boolean expectsContinue;

  RequestHead(HttpRequest message, boolean hasBody) throws Refusal {
    HttpHeaders headers = message.headers();
    this.message = message;
    this.hasBody = hasBody;
    this.isHttp11 = message.protocolVersion() == HttpVersion.HTTP_1_1;
    if (!isHttp11 && message.protocolVersion() != HttpVersion.HTTP_1_0) {
      throw Refusal.invalid(505, "the version is neither HTTP/1.1 nor HTTP/1.0");
    }
    checkTarget(message.uri());
    checkHost(headers.valueCharSequenceIterator(HOST));
    this.isChunked = headers.contains(TRANSFER_ENCODING);
    // For the handshake of an old WebSocket draft, Netty expects a body that no header announces.
    if (hasBody && (isConnect() || !(isChunked || headers.contains(CONTENT_LENGTH)))) {
      throw Refusal.invalid(400, "it is unclear whether the request has a body");
    }
    if (isChunked) {
      checkCodings(headers);
    }
    this.keepAlive = headers.contains(CONNECTION) ? HttpUtil.isKeepAlive(message) : isHttp11;
    String expectation = isHttp11 ? headers.get(EXPECT) : null;
    if (expectation != null && !expectation.equalsIgnoreCase("100-continue")) {
      throw Refusal.invalid(417, "the request expects something other than 100-continue");
    }
    this.expectsContinue = expectation != null && hasBody;
  }

  boolean isHead() {
    return message.method() == HttpMethod.HEAD;
  }

  boolean isConnect() {
    return message.method() == HttpMethod.CONNECT;
  }

  /** The protocols to which the connection could switch, in the client's order. */
  List<String> upgrades() {
    HttpHeaders headers = message.headers();
    if (hasBody || !isHttp11 || !headers.containsValue(CONNECTION, UPGRADE, true)) {
      return List.of();
    }
    String offered = String.join(",", headers.getAll(UPGRADE));
    return Arrays.stream(offered.split(",", -1)).map(String::trim).toList();
  }

  /**
   * Programs append the target to a directory or to a backend's address. One such as
   * {@code @other.host} would change which directory or host that is.
   */
  private void checkTarget(String target) throws Refusal {
    if (!target.startsWith("/")
        && !isConnect()
        && !target.equals("*")
        && !WHOLE_URL.matcher(target).lookingAt()) {
      throw Refusal.invalid(400, "the target is neither a path nor a whole URL");
    }
  }

  private void checkHost(Iterator<? extends CharSequence> hosts) throws Refusal {
    if (hosts.hasNext()) {
      hosts.next();
      if (hosts.hasNext()) {
        throw Refusal.invalid(400, "the request has more than one Host header");
      }
    } else if (isHttp11 && !isConnect()) {
      throw Refusal.invalid(400, "the request has no Host header");
    }
  }

  /** By RFC 9112, section 6.1. */
  private void checkCodings(HttpHeaders headers) throws Refusal {
    if (!isHttp11 || headers.contains(CONTENT_LENGTH)) {
      throw Refusal.invalid(400, "Transfer-Encoding comes with a Content-Length or HTTP/1.0");
    }
    String all = String.join(",", headers.getAll(TRANSFER_ENCODING)).toLowerCase(Locale.ROOT);
    if (all.equals("chunked")) {
      return;
    }
    List<String> codings = Arrays.stream(all.split(",", -1)).map(String::trim).toList();
    throw codings.indexOf("chunked") == codings.size() - 1
        ? Refusal.invalid(501, "the request has a transfer coding other than chunked")
        : Refusal.invalid(400, "chunked is not the last transfer coding, or is repeated");
  }
}
