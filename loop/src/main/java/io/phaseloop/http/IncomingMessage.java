package io.phaseloop.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.LastHttpContent;
import io.phaseloop.AbortSignal;
import io.phaseloop.Promise;
import io.phaseloop.SystemException;
import io.phaseloop.net.Socket;
import io.phaseloop.stream.ByteStreams;
import io.phaseloop.stream.Callback;
import io.phaseloop.stream.HighWaterMark;
import io.phaseloop.stream.ReadableStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A request, and its body as a stream: Node's {@code http.IncomingMessage}. It belongs to its loop.
 *
 * <p>A full buffer stops the client. A body that has no consumer when the response ends may be
 * skipped: the request still ends, and a late reader fails with {@code ERR_HTTP_BODY_DROPPED}.
 * Unlike in Node, destroying the request leaves the response open, to say what failed.
 */
public final class IncomingMessage extends ReadableStream<ByteBuffer> {
  static final String TOO_LARGE = "ERR_BUFFER_TOO_LARGE";

  private final Exchange exchange;
  private final RequestHead head;
  private Headers trailers = Headers.NONE;
  private boolean skipping;
  private boolean complete;

  private boolean full;

  IncomingMessage(Exchange exchange, RequestHead head) {
    super(HighWaterMark.bytes());
    this.exchange = exchange;
    this.head = head;
    if (!head.hasBody) {
      complete = true;
      pushEnd();
    }
  }

  /** Such as {@code GET}. */
  public String method() {
    return head.message.method().name();
  }

  /** The target as it was sent, such as {@code /search?q=a%20b}. */
  public String url() {
    return head.message.uri();
  }

  /** {@link #url()} without its query. It is neither decoded nor cleared of {@code ..}. */
  public String path() {
    int query = url().indexOf('?');
    return query < 0 ? url() : url().substring(0, query);
  }

  /**
   * Says which pattern this request matched, such as {@code /users/:id}, for the stall table and
   * the watchdog's warnings. Without it they give the path, with a star for each segment that is
   * not a plain word.
   */
  public void setRoute(String pattern) {
    exchange.pattern = Objects.requireNonNull(pattern, "pattern must not be null");
  }

  /**
   * The path as Node's {@code URL} gives it: still escaped, and with its {@code .} and {@code ..}
   * segments applied. It begins with a slash, unless the target is {@code *} or that of a {@code
   * CONNECT}. A target that begins with two slashes is a path too, and names no host.
   */
  public String pathname() {
    String path = path();
    path = path.substring(0, Url.indexOrEnd(path, '#', 0)).replace('\\', '/');
    if (!path.startsWith("/")) {
      int scheme = path.indexOf("://");
      if (scheme < 0) {
        return path;
      }
      path = path.substring(Url.indexOrEnd(path, '/', scheme + "://".length()));
    }
    return Url.normalize(PercentEncoding.ofRawBytes(path));
  }

  /**
   * What stands between the slashes of {@link #pathname()}, each part decoded. A part can hold any
   * text, a slash included, so check it before it names a file.
   */
  public List<String> pathSegments() {
    return Stream.of(pathname().split("/", -1)).skip(1).map(PercentEncoding::decode).toList();
  }

  /** The query, parsed at each call as {@link UrlSearchParams#parse} does. */
  public UrlSearchParams searchParams() {
    int end = Url.indexOrEnd(url(), '#', 0);
    int start = Math.min(Url.indexOrEnd(url(), '?', 0), end);
    return UrlSearchParams.parse(PercentEncoding.ofRawBytes(url().substring(start, end)));
  }

  /** {@code 1.1} or {@code 1.0}. */
  public String httpVersion() {
    return head.isHttp11 ? "1.1" : "1.0";
  }

  public Headers headers() {
    return new Headers(head.message.headers());
  }

  /** What followed a chunked body. It is empty until the request {@link #isComplete()}. */
  public Headers trailers() {
    return trailers;
  }

  /** Whether all of the request has arrived, though it may not have been consumed. */
  public boolean isComplete() {
    return complete;
  }

  /** The connection, for its addresses and settings, or to close. Do not read or write it. */
  public Socket socket() {
    return exchange.connection.socket;
  }

  /**
   * Aborts if the response can no longer be completed, as when the client has left. Give it to the
   * work that is done for this request.
   */
  public AbortSignal signal() {
    return exchange.signal();
  }

  /**
   * The whole body. One that is longer than the limit, or says that it is, rejects with {@code
   * ERR_BUFFER_TOO_LARGE}; if the handler leaves that unhandled, the answer is 413.
   */
  public Promise<ByteBuffer> readAll(int maxBytes) {
    long announced = HttpUtil.getContentLength(head.message, 0L);
    if (announced > maxBytes && maxBytes >= 0) {
      String excess = "the body has %d bytes, and the limit is %d".formatted(announced, maxBytes);
      destroy(SystemException.of(TOO_LARGE, excess, "read", null));
    }
    return ByteStreams.readAll(this, maxBytes);
  }

  /** Like {@link #readAll}, decoded as UTF-8. */
  public Promise<String> readText(int maxBytes) {
    return readAll(maxBytes).then(bytes -> UTF_8.decode(bytes).toString());
  }

  @Override
  public String toString() {
    return "IncomingMessage[" + method() + " " + url() + "]";
  }

  @Override
  protected void doRead() {
    exchange.askForBody();
    if (full) {
      full = false;
      exchange.connection.schedule();
    }
  }

  @Override
  protected void doDestroy(@Nullable Throwable error, Callback done) {
    if (error != null) {
      exchange.uploadFailed(error);
    }
    if (!complete) {
      exchange.connection.schedule();
    }
    done.done();
  }

  @Override
  protected void unhandledError(Throwable error) {
    exchange.fail(error);
  }

  /** A request that drops its body takes any amount. */
  boolean takesMore() {
    return !full || dropsAll();
  }

  /** Whether more of the body is due, and would go straight to its consumer. */
  boolean passesBodyOn() {
    return !complete && isFlowing() && readableLength() == 0;
  }

  boolean hasConsumer() {
    return isConsumed() && !dropsAll();
  }

  /** Takes a piece of the body, and releases it. Consumers may run inside the call. */
  void received(HttpContent content) {
    try {
      if (content instanceof LastHttpContent last) {
        complete = true;
        trailers = new Headers(last.trailingHeaders());
      }
      ByteBuf bytes = content.content();
      if (bytes.isReadable() && !dropsAll()) {
        boolean lends = canLend() && bytes.nioBufferCount() == 1;
        full =
            !(lends ? lend(bytes.nioBuffer()) : push(ByteBuffer.wrap(ByteBufUtil.getBytes(bytes))));
      }
    } finally {
      content.release();
    }
    if (complete) {
      pushEnd();
    }
  }

  /**
   * Lets a request that nobody reads run to its end, if the connection or a listener waits for
   * that, and returns whether it did.
   */
  boolean skipIfUnread() {
    if (hasConsumer() || dropsAll() || (complete && !isObserved())) {
      return false;
    }
    if (head.hasBody) {
      skipping = true;
      SystemException dropped =
          SystemException.of(
              "ERR_HTTP_BODY_DROPPED",
              "nothing was reading the body when the response was over. Read it before that",
              "read",
              null);
      exchange.uploadFailed(dropped);
      skipRest(dropped);
    } else {
      resume();
    }
    return true;
  }

  private boolean dropsAll() {
    return skipping || isDestroyed();
  }
}
