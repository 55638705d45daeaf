package io.phaseloop.http;

import static io.phaseloop.http.HeadWriter.CHUNKED;
import static io.phaseloop.http.HeadWriter.UNSTATED;
import static java.util.Objects.requireNonNull;

import io.phaseloop.SystemException;
import io.phaseloop.fs.FileReadStream;
import io.phaseloop.fs.internal.BorrowedFile;
import io.phaseloop.internal.support.Engines;
import io.phaseloop.stream.AbstractWritableStream;
import io.phaseloop.stream.ByteSink;
import io.phaseloop.stream.Callback;
import io.phaseloop.stream.HighWaterMark;
import io.phaseloop.stream.ReadableStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The answer to a request, and its body as a stream: Node's {@code http.ServerResponse}. It belongs
 * to its loop.
 *
 * <p>The head leaves with the first write. A body that is given to {@code end} in one piece gets a
 * {@code Content-Length}; any other is chunked, unless that header is set. A body that disagrees
 * with it fails the response with {@code ERR_HTTP_CONTENT_LENGTH_MISMATCH}. For {@code HEAD}, 204
 * and 304, what is written is dropped.
 *
 * <p>Destroying it with an error before the head has left gives a 500. Otherwise destroying it cuts
 * the connection. If the client leaves, it is destroyed with {@code ECONNRESET}.
 */
public final class ServerResponse extends AbstractWritableStream<ByteBuffer> implements ByteSink {
  private static final byte[] LAST_CHUNK = {'0', '\r', '\n'};

  private final Exchange exchange;
  private int status = 200;
  private @Nullable String reason;
  private final ResponseFields headers = new ResponseFields();
  private @Nullable ResponseFields trailers;

  /** The size of the whole body, if that has become known before the head left. */
  private long wholeSize = UNSTATED;

  // What the head has said, and how much of the body has followed it.
  private boolean headSent;
  private boolean dropsBody;
  private long length;
  private long written;

  private boolean hasEndCallback;
  private boolean leftUnflushed;
  private boolean wroteAfterEnd;

  ServerResponse(Exchange exchange) {
    super(HighWaterMark.bytes());
    this.exchange = exchange;
  }

  public int status() {
    return status;
  }

  /**
   * Sets the status, from 200 to 999. It is 200 at first.
   *
   * @throws IllegalStateException if the head has been sent, as does each change of a header
   */
  public ServerResponse setStatus(int code) {
    checkHeadOpen("setStatus");
    if (code < 200 || code > 999) {
      throw new IllegalArgumentException("The status must be from 200 to 999, not " + code);
    }
    status = code;
    reason = null;
    return this;
  }

  /** Like {@link #setStatus(int)}, with a reason phrase in place of the usual one. */
  public ServerResponse setStatus(int code, String message) {
    Field.checkText("the status message", requireNonNull(message, "message must not be null"));
    setStatus(code);
    reason = message;
    return this;
  }

  /** Sets the status and these headers. Unlike in Node, they can be changed until a write. */
  public ServerResponse writeHead(int code, Map<String, String> fields) {
    setStatus(code);
    fields.forEach(this::setHeader);
    return this;
  }

  /**
   * Sets a header, in place of any with that name.
   *
   * @throws IllegalArgumentException if the name is no HTTP token, the value has a line break or is
   *     not Latin-1, or the header would leave the length of the body unclear
   */
  public ServerResponse setHeader(String name, String value) {
    Field field = header("setHeader", name, value);
    headers.remove(name);
    headers.add(field);
    return this;
  }

  /** Like {@link #setHeader}, but adds a line, as {@code Set-Cookie} needs. */
  public ServerResponse appendHeader(String name, String value) {
    Field field = header("appendHeader", name, value);
    if (headers.has(field.kind & Field.FRAMING)) {
      throw new IllegalArgumentException("A response can have only one " + name);
    }
    headers.add(field);
    return this;
  }

  public ServerResponse removeHeader(String name) {
    checkHeadOpen("removeHeader");
    headers.remove(requireNonNull(name, "name must not be null"));
    return this;
  }

  /** The headers that have been set by now, without those that the server adds. */
  public Headers headers() {
    return headers.toHeaders();
  }

  public boolean headersSent() {
    return headSent;
  }

  /** Sends the head without waiting for a write, as a stream of events may want. */
  public void flushHeaders() {
    exchange.server.engine.checkThread("flushHeaders");
    if (!headSent && !isDestroyed()) {
      sendHead(headers.length());
    }
  }

  /**
   * Adds a field to send after the body, which is then chunked. HTTP/1.0 has no place for it.
   *
   * @throws IllegalStateException if the response has ended, or has a {@code Content-Length}
   */
  public ServerResponse addTrailer(String name, String value) {
    exchange.server.engine.checkThread("addTrailer");
    Field field = exchange.server.fieldCache.of(name, value);
    if ((field.kind & Field.FRAMING) != 0) {
      throw new IllegalArgumentException(name + " cannot be a trailer");
    }
    if (isWritableEnded() || headers.length() >= 0) {
      throw new IllegalStateException(
          "addTrailer must come before end, in a response without a Content-Length");
    }
    trailers = trailers == null ? new ResponseFields() : trailers;
    trailers.add(field);
    return this;
  }

  @Override
  public boolean write(ByteBuffer chunk) {
    return isEndedIntact() ? refuseLateWrite(error -> {}) : super.write(chunk);
  }

  @Override
  public boolean write(ByteBuffer chunk, Callback callback) {
    return isEndedIntact() ? refuseLateWrite(callback) : super.write(chunk, callback);
  }

  @Override
  public void end(ByteBuffer chunk) {
    exchange.server.engine.checkThread("end");
    if (!headSent && isWritable()) {
      wholeSize = writableLength() + requireNonNull(chunk, "chunk must not be null").remaining();
    }
    write(chunk);
    end();
  }

  @Override
  public void end(Callback callback) {
    exchange.server.engine.checkThread("end");
    hasEndCallback = true;
    super.end(callback);
  }

  @Override
  public String toString() {
    return "ServerResponse[" + status + "]";
  }

  @Override
  protected void doWrite(ByteBuffer chunk, Callback done) {
    send(List.of(chunk), chunk.remaining(), done);
  }

  @Override
  protected void doWritev(List<ByteBuffer> chunks, Callback done) {
    long size = 0;
    for (int i = 0; i < chunks.size(); i++) {
      size += chunks.get(i).remaining();
    }
    send(chunks, size, done);
  }

  @Override
  protected boolean borrowsChunks() {
    return true;
  }

  @Override
  protected boolean transfersSources() {
    return isBodiless() || exchange.connection.output.canSendFiles();
  }

  @Override
  protected boolean doTransfer(ReadableStream<? extends ByteBuffer> source, Callback done)
      throws SystemException {
    if (isBodiless() && source instanceof FileReadStream) {
      BorrowedFile.from(source).ifPresent(file -> file.advance(file.remaining()));
      return false;
    }
    BorrowedFile file = exchange.connection.output.borrow(source).orElse(null);
    if (file == null) {
      return false;
    }
    admit(file.remaining());
    exchange.connection.output.send(
        file,
        length == CHUNKED,
        error -> {
          written -= file.remaining();
          done.done(error);
        });
    return true;
  }

  @Override
  protected void doFinal(Callback done) throws SystemException {
    if (!headSent && !exchange.head.isHead()) {
      wholeSize = 0;
    }
    admit(0);
    if (!dropsBody && length > written) {
      throw mismatch(length, written);
    }
    if (exchange.connection.output.owedBytes() > 0) {
      throw SystemException.of(
          "ECANCELED", "the response was ended in the middle of a file", "sendfile", null);
    }
    if (!dropsBody && length == CHUNKED) {
      WriteBatch out = exchange.connection.output.buffer().add(LAST_CHUNK);
      if (trailers != null) {
        trailers.writeTo(out, 0);
      }
      out.add(OutputBuffer.LINE_END);
    }
    if (!hasEndCallback && !isObserved()) {
      // Nobody waits for the finish, so the bytes may wait for those of other responses.
      leftUnflushed = true;
      exchange.answered();
      done.done();
      return;
    }
    exchange.connection.output.flushAll(
        error -> {
          if (error == null) {
            exchange.answered();
          }
          done.done(error);
        });
  }

  @Override
  protected void beforeFinish(Runnable proceed) {
    if (!leftUnflushed) {
      proceed.run();
      return;
    }
    exchange.connection.output.flushAll(
        error -> {
          if (error != null) {
            destroy(); // The error is the connection's, and no failure of the handler.
          }
          proceed.run();
        });
  }

  @Override
  protected void doDestroy(@Nullable Throwable error, Callback done) {
    exchange.responseDestroyed(error);
    done.done();
  }

  @Override
  protected void unhandledError(Throwable error) {
    exchange.fail(error);
  }

  /** Whether a client would take the connection's end for the end of the body. */
  boolean endsWithConnection() {
    return headSent && !dropsBody && length == UNSTATED;
  }

  private boolean isEndedIntact() {
    return isWritableEnded() && !isDestroyed();
  }

  /**
   * Reports a write after the end. Unlike other streams the response is not destroyed, which would
   * lose what it has yet to send.
   */
  private boolean refuseLateWrite(Callback callback) {
    exchange.server.engine.checkThread("write");
    requireNonNull(callback, "callback must not be null");
    SystemException error =
        SystemException.of(
            "ERR_STREAM_WRITE_AFTER_END", "the response had been ended already", "write", null);
    exchange.server.engine.nextTick(() -> callback.done(error));
    if (!wroteAfterEnd) {
      wroteAfterEnd = true;
      exchange.fail(error);
    }
    return false;
  }

  private void send(List<ByteBuffer> chunks, long size, Callback done) {
    try {
      admit(size);
    } catch (SystemException mismatch) {
      done.done(mismatch);
      return;
    }
    if (dropsBody && wholeSize < 0) {
      // Dropped writes meet no backpressure, so without this wait an endless source would block the
      // loop.
      Engines.loopOf(exchange.server.engine).setImmediate(done::done);
    } else if (dropsBody || size == 0) {
      done.done();
    } else {
      Callback taken = isWriteObserved() ? onceFlushed(done) : done;
      exchange.connection.output.write(chunks, size, length == CHUNKED, lentChunk() != null, taken);
    }
  }

  /**
   * A small write is only copied into the connection's batch. Its callback must wait until the
   * kernel has that batch.
   */
  private Callback onceFlushed(Callback done) {
    return error -> {
      if (error == null) {
        exchange.connection.output.flushAll(done);
      } else {
        done.done(error);
      }
    };
  }

  /** Counts bytes of the body, and sends the head before the first if they agree with it. */
  private void admit(long size) throws SystemException {
    if (!headSent) {
      long declared = headers.length();
      boolean disagrees = wholeSize >= 0 ? wholeSize != declared : size > declared;
      if (declared >= 0 && disagrees && !isBodiless()) {
        throw mismatch(declared, Math.max(wholeSize, size));
      }
      sendHead(declared);
    }
    written += size;
    if (!dropsBody && length >= 0 && written > length) {
      throw mismatch(length, written);
    }
  }

  private void sendHead(long declared) {
    headSent = true;
    dropsBody = isBodiless();
    length = chooseLength(declared);
    boolean closes = endsWithConnection() || headers.has(Field.CLOSE);
    exchange.sendHead(status, reason, headers, closes, length);
  }

  private long chooseLength(long declared) {
    if (status == 204) {
      return UNSTATED;
    }
    if (declared >= 0 || status == 304) {
      return declared;
    }
    boolean wantsChunks = trailers != null || headers.has(Field.CODING | Field.TRAILER);
    boolean mayChunk = exchange.head.isHttp11 && !dropsBody;
    return mayChunk && (wantsChunks || wholeSize < 0) ? CHUNKED : wholeSize;
  }

  private boolean isBodiless() {
    return status == 204 || status == 304 || exchange.head.isHead();
  }

  private Field header(String operation, String name, String value) {
    checkHeadOpen(operation);
    Field field = exchange.server.fieldCache.of(name, value);
    boolean chunked = trailers != null || headers.has(Field.CODING);
    if ((field.kind == Field.LENGTH && chunked)
        || (field.kind == Field.CODING && headers.has(Field.LENGTH))) {
      throw new IllegalArgumentException(
          "A response cannot both have a Content-Length and be chunked. Remove one of the two");
    }
    return field;
  }

  private void checkHeadOpen(String operation) {
    exchange.server.engine.checkThread(operation);
    if (headSent) {
      throw new IllegalStateException(
          operation + " came after the head was sent. Call it before the first write or end");
    }
  }

  private static SystemException mismatch(long declared, long actual) {
    return SystemException.of(
        "ERR_HTTP_CONTENT_LENGTH_MISMATCH",
        "Content-Length is %d, but the body has %d bytes".formatted(declared, actual),
        "write",
        null);
  }
}
