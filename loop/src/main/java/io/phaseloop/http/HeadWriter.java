package io.phaseloop.http;

import static io.netty.handler.codec.http.HttpHeaderNames.CONNECTION;
import static io.netty.handler.codec.http.HttpHeaderNames.DATE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.DateFormatter;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.phaseloop.Loop;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.util.Scope;
import java.time.Duration;
import java.util.Date;
import java.util.Iterator;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Writes the heads of a server's responses, mostly from ready bytes. The loop's thread owns it. */
final class HeadWriter {
  /** In place of a length: the body is chunked. */
  static final long CHUNKED = -1;

  /** In place of a length: there is no body, or it ends with the connection. */
  static final long UNSTATED = -2;

  static final byte[] CONTINUE = bytes("HTTP/1.1 100 Continue\r\n\r\n");

  private static final byte[] OK = bytes("HTTP/1.1 200 OK\r\n");
  private static final byte[] CLOSE = bytes("Connection: close\r\n");
  private static final byte[] KEEP_ALIVE = bytes("Connection: keep-alive\r\n");
  private static final byte[] LENGTH = bytes("Content-Length: ");
  private static final byte[] CHUNKING = bytes("Transfer-Encoding: chunked\r\n\r\n");
  private static final byte[] COLON = bytes(": ");
  private static final byte[] HEAD_END = bytes("\r\n\r\n");

  private final Loop loop;
  private final byte[] keepAliveWithTimeout;

  /** As in Node, a timer drops it when its second is over. */
  private byte @Nullable [] date;

  HeadWriter(Engine engine, HttpOptions options) {
    this.loop = (Loop) engine.front();
    long seconds = options.keepAliveTimeout.toSeconds();
    this.keepAliveWithTimeout =
        options.keepAliveTimeout.isZero()
            ? KEEP_ALIVE
            : bytes("Connection: keep-alive\r\nKeep-Alive: timeout=" + seconds + "\r\n");
  }

  /** The headers have been checked. The length is a number of bytes or one of the constants. */
  void write(
      ByteBuf out,
      int status,
      @Nullable String reason,
      @Nullable HttpHeaders headers,
      boolean keepAlive,
      long length) {
    out.writeBytes(status == 200 && reason == null ? OK : statusLine(status, reason));
    if (headers != null) {
      writeFields(out, headers, keepAlive);
    }
    if (headers == null || !headers.contains(DATE)) {
      out.writeBytes(date());
    }
    if (!keepAlive) {
      out.writeBytes(CLOSE);
    } else if (headers == null || !headers.contains(CONNECTION)) {
      boolean stated = headers != null && headers.contains(Headers.KEEP_ALIVE);
      out.writeBytes(stated ? KEEP_ALIVE : keepAliveWithTimeout);
    }
    if (length >= 0) {
      out.writeBytes(LENGTH).writeBytes(bytes(Long.toString(length))).writeBytes(HEAD_END);
    } else {
      out.writeBytes(length == CHUNKED ? CHUNKING : Outbox.LINE_END);
    }
  }

  /** Leaves out those that frame the message, which the server writes itself. */
  static void writeFields(ByteBuf out, HttpHeaders headers, boolean keepAlive) {
    Iterator<Map.Entry<CharSequence, CharSequence>> all = headers.iteratorCharSequence();
    while (all.hasNext()) {
      Map.Entry<CharSequence, CharSequence> field = all.next();
      String name = field.getKey().toString();
      if (!Headers.isFraming(name) && (keepAlive || !CONNECTION.contentEqualsIgnoreCase(name))) {
        out.writeBytes(bytes(name)).writeBytes(COLON);
        out.writeBytes(bytes(field.getValue().toString())).writeBytes(Outbox.LINE_END);
      }
    }
  }

  @SuppressWarnings("JavaUtilDate") // Netty's formatter takes nothing else.
  private byte[] date() {
    byte[] line = date;
    if (line == null) {
      long nowMillis = System.currentTimeMillis();
      line = bytes("Date: " + DateFormatter.format(new Date(nowMillis)) + "\r\n");
      date = line;
      Duration rest = Duration.ofMillis(1000 - nowMillis % 1000);
      Scope.run(null, () -> loop.setTimeout(() -> date = null, rest).unref());
    }
    return line;
  }

  private static byte[] statusLine(int status, @Nullable String reason) {
    String phrase = reason != null ? reason : HttpResponseStatus.valueOf(status).reasonPhrase();
    return bytes("HTTP/1.1 " + status + " " + phrase + "\r\n");
  }

  private static byte[] bytes(String text) {
    return text.getBytes(ISO_8859_1);
  }
}
