package io.phaseloop.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.handler.codec.DateFormatter;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.phaseloop.Loop;
import io.phaseloop.Timer;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.support.Engines;
import io.phaseloop.internal.util.Scope;
import java.time.Duration;
import java.util.Date;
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

  private static final byte[] HEAD_END = bytes("\r\n\r\n");

  private final Loop loop;
  private final byte[] keepAliveWithTimeout;

  /** The cached Date header. As in Node, a timer clears it when its second is over. */
  private byte @Nullable [] date;

  private @Nullable Timer dateTimer;

  HeadWriter(Engine engine, HttpOptions options) {
    this.loop = Engines.loopOf(engine);
    long seconds = options.values.keepAliveTimeout.toSeconds();
    this.keepAliveWithTimeout =
        options.values.keepAliveTimeout.isZero()
            ? KEEP_ALIVE
            : bytes("Connection: keep-alive\r\nKeep-Alive: timeout=" + seconds + "\r\n");
  }

  /** The length is a number of bytes or one of the constants. */
  void write(
      WriteBatch out,
      int status,
      @Nullable String reason,
      ResponseFields headers,
      boolean keepAlive,
      long length) {
    out.add(status == 200 && reason == null ? OK : statusLine(status, reason));
    headers.writeTo(out, keepAlive ? Field.FRAMING : Field.FRAMING | Field.CONNECTION);
    if (!headers.has(Field.DATE)) {
      out.add(date());
    }
    if (!keepAlive) {
      out.add(CLOSE);
    } else if (!headers.has(Field.CONNECTION)) {
      out.add(headers.has(Field.KEEP_ALIVE) ? KEEP_ALIVE : keepAliveWithTimeout);
    }
    if (length >= 0) {
      out.add(LENGTH).addDecimal(length).add(HEAD_END);
    } else {
      out.add(length == CHUNKED ? CHUNKING : OutputBuffer.LINE_END);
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
      Scope.run(null, () -> dateTimer = loop.setTimeout(this::dropDate, rest).unref());
    }
    return line;
  }

  void dropDate() {
    date = null;
    if (dateTimer != null) {
      dateTimer.cancel();
    }
  }

  private static byte[] statusLine(int status, @Nullable String reason) {
    String phrase = reason != null ? reason : HttpResponseStatus.valueOf(status).reasonPhrase();
    return bytes("HTTP/1.1 " + status + " " + phrase + "\r\n");
  }

  private static byte[] bytes(String text) {
    return text.getBytes(ISO_8859_1);
  }
}
