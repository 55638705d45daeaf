package io.phaseloop.reactor.fetch;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.handler.codec.http.HttpResponseStatus;
import io.phaseloop.Promise;
import io.phaseloop.http.Headers;
import io.phaseloop.http.Url;
import io.phaseloop.internal.support.Ranges;
import io.phaseloop.stream.ByteStreams;
import io.phaseloop.stream.ReadableStream;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The answer to a {@link Fetch#fetch}. It belongs to the loop that made the call.
 *
 * <p>The body need not be read. Up to 64 KiB are taken in anyway, which frees the connection. A
 * longer one holds its connection, but not the loop, until it is read, closed or collected.
 */
public final class Response implements AutoCloseable {
  private static final int DEFAULT_LIMIT =
      (int) Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 4);

  private final Url url;
  private final boolean redirected;
  private final HttpResponseStatus status;
  private final Headers headers;
  private final Codings codings;
  private final Body raw;
  private @Nullable ReadableStream<ByteBuffer> decoded;
  private boolean collected;

  Response(
      Url url,
      boolean redirected,
      HttpResponseStatus status,
      Headers headers,
      Codings codings,
      Body raw) {
    this.url = url;
    this.redirected = redirected;
    this.status = status;
    this.headers = headers;
    this.codings = codings;
    this.raw = raw;
  }

  public int status() {
    return status.code();
  }

  public String statusText() {
    return status.reasonPhrase();
  }

  /** Whether the status is from 200 to 299. */
  public boolean ok() {
    return status() / 100 == 2;
  }

  /** As the server sent them, so a {@code Content-Length} counts compressed bytes. */
  public Headers headers() {
    return headers;
  }

  /** Where the answer came from, after any redirects. */
  public Url url() {
    return url;
  }

  public boolean redirected() {
    return redirected;
  }

  /**
   * The body, with gzip and deflate undone: the same stream each time. A full buffer stops the
   * server, and destroying it early closes the connection.
   */
  public ReadableStream<ByteBuffer> body() {
    if (decoded == null) {
      raw.claimed = true;
      decoded = codings.decode(raw);
    }
    return decoded;
  }

  /** {@link #bytes(int)} with a limit of 64 MiB, or of a quarter of the heap if that is less. */
  public Promise<ByteBuffer> bytes() {
    return bytes(DEFAULT_LIMIT);
  }

  /**
   * The whole body. One that is longer than the limit rejects with {@code ERR_BUFFER_TOO_LARGE}.
   *
   * @throws IllegalStateException if the body has been read already
   */
  public Promise<ByteBuffer> bytes(int maxBytes) {
    Ranges.checkNotNegative("maxBytes", maxBytes);
    if (collected || body().isReadableEnded()) {
      throw new IllegalStateException("The body has been read already. Keep the first result");
    }
    collected = true;
    return ByteStreams.readAll(body(), maxBytes);
  }

  /** {@link #text(int)} with the limit of {@link #bytes()}. */
  public Promise<String> text() {
    return text(DEFAULT_LIMIT);
  }

  /**
   * Like {@link #bytes(int)}, decoded as in Node: as UTF-8 whatever the headers say, without a byte
   * order mark, and with U+FFFD for bytes that are not text.
   */
  public Promise<String> text(int maxBytes) {
    return bytes(maxBytes)
        .then(
            bytes -> {
              String text = UTF_8.decode(bytes).toString();
              return text.startsWith("\uFEFF") ? text.substring(1) : text;
            });
  }

  /** Drops what has not been read, and closes the connection if more was to come. */
  @Override
  public void close() {
    (decoded == null ? raw : decoded).destroy();
  }

  @Override
  public String toString() {
    return "Response[" + status() + " from " + url.origin() + "]";
  }
}
