package io.phaseloop.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.phaseloop.fs.internal.BorrowedFile;
import io.phaseloop.net.internal.RawConnection;
import io.phaseloop.stream.Callback;
import io.phaseloop.stream.ReadableStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a connection has yet to send. Heads and small bodies, of any number of responses, gather in
 * one batch and leave in one system call. The loop's thread owns it.
 */
final class OutputBuffer implements Callback {
  /** A write that would take the buffer past this goes to the kernel, and waits for it. */
  private static final int GATHER_BYTES = 16 * 1024;

  static final byte[] LINE_END = {'\r', '\n'};

  private final RawConnection raw;
  private final Connection connection;
  private final HttpServer server;
  private @Nullable WriteBatch gathered;

  /** How many buffers the kernel has not taken yet. */
  private int sending;

  private boolean flushing;

  /** Whether a large write is under way. Nothing gathers meanwhile. */
  private boolean streaming;

  /**
   * How many bytes the current HTTP chunk still lacks. Its size was announced for a whole file, and
   * {@code sendfile} was then stopped, as by a pause.
   */
  private long owedBytes;

  OutputBuffer(RawConnection raw, Connection connection, HttpServer server) {
    this.server = server;
    this.raw = raw;
    this.connection = connection;
  }

  /** The buffer to add to. It is flushed at the end of this drain. */
  WriteBatch buffer() {
    WriteBatch buffer = gathered;
    if (buffer == null) {
      buffer = server.spareBatch != null ? server.spareBatch : new WriteBatch();
      server.spareBatch = null;
      gathered = buffer;
      connection.schedule();
    }
    return buffer;
  }

  /**
   * Writes a piece of a body that is not empty, as one chunk if the body is chunked. If a piece is
   * lent, none is touched after this call.
   */
  void write(List<ByteBuffer> pieces, long size, boolean chunked, boolean lent, Callback done) {
    if (owedBytes > 0) {
      writeIntoOpenChunk(pieces, size, done);
      return;
    }
    if (chunked) {
      startChunk(size);
    }
    if (size + gatheredBytes() <= GATHER_BYTES) {
      WriteBatch buffer = buffer();
      for (int i = 0; i < pieces.size(); i++) {
        buffer.add(pieces.get(i));
      }
      if (chunked) {
        buffer.add(LINE_END);
      }
      done.done();
      return;
    }
    List<ByteBuffer> all = new ArrayList<>(pieces.size() + 2);
    if (gathered != null) {
      int length = gathered.size();
      all.add(ByteBuffer.wrap(Arrays.copyOf(take(gathered), length)));
    }
    all.addAll(pieces);
    if (chunked) {
      all.add(ByteBuffer.wrap(LINE_END));
    }
    raw.write(all, lent, streamUntil(done));
  }

  boolean canSendFiles() {
    return raw.canSendFiles();
  }

  Optional<BorrowedFile> borrow(ReadableStream<?> source) {
    return owedBytes > 0 ? Optional.empty() : raw.borrow(source);
  }

  /** Like {@link #write}, for a borrowed file. */
  void send(BorrowedFile file, boolean chunked, Callback done) {
    if (chunked) {
      startChunk(file.remaining());
    }
    flushNow();
    raw.send(
        file,
        streamUntil(
            error -> {
              if (chunked && error == null) {
                endChunk(file.remaining());
              }
              done.done(error);
            }));
  }

  long owedBytes() {
    return owedBytes;
  }

  /** Sends what has gathered, unless the kernel is still busy with the last batch. */
  void flush() {
    if (sending == 0) {
      flushNow();
    }
  }

  /** Sends what has gathered ahead of whatever is written to the socket next. */
  void flushNow() {
    flushNow(this);
  }

  /** Sends what has gathered, and calls back once the kernel has everything so far. */
  void flushAll(Callback sent) {
    if (isEmpty()) {
      sent.done();
      return;
    }
    buffer(); // Even an empty batch completes behind the earlier ones.
    flushNow(
        error -> {
          done(error);
          sent.done(error);
        });
  }

  private void flushNow(Callback written) {
    if (gathered != null) {
      int length = gathered.size();
      byte[] bytes = take(gathered);
      sending++;
      flushing = true;
      try {
        raw.write(bytes, length, written);
      } finally {
        flushing = false;
      }
    }
  }

  @Override
  public void done(@Nullable Throwable error) {
    sending--;
    if (!flushing) {
      connection.schedule();
    }
  }

  /** Whether another response may begin. A client that does not read gets no more. */
  boolean makeRoom() {
    if (gatheredBytes() >= GATHER_BYTES) {
      flush();
    }
    // Responses with a callback are flushed even while the kernel is full, so queued writes count
    // too.
    return gatheredBytes() < GATHER_BYTES && sending <= 1;
  }

  boolean isEmpty() {
    return gathered == null && sending == 0;
  }

  boolean isStreaming() {
    return streaming;
  }

  private byte[] take(WriteBatch batch) {
    gathered = null;
    server.spareBatch = batch;
    return batch.take();
  }

  private void startChunk(long size) {
    buffer().add(Long.toHexString(size).getBytes(ISO_8859_1)).add(LINE_END);
  }

  private void endChunk(long lacking) {
    owedBytes = lacking;
    if (lacking == 0) {
      buffer().add(LINE_END);
    }
  }

  private void writeIntoOpenChunk(List<ByteBuffer> pieces, long size, Callback done) {
    int part = (int) Math.min(size, owedBytes);
    ByteBuffer all = ByteBuffer.allocate(Math.toIntExact(size));
    pieces.forEach(all::put);
    long lacking = owedBytes - part;
    owedBytes = 0;
    write(
        List.of(all.slice(0, part)),
        part,
        false,
        false,
        error -> {
          if (error == null) {
            endChunk(lacking);
          }
          if (error == null && part < size) {
            write(List.of(all.position(part)), size - part, true, false, done);
          } else {
            done.done(error);
          }
        });
  }

  private Callback streamUntil(Callback done) {
    streaming = true;
    return error -> {
      streaming = false;
      done.done(error);
    };
  }

  private int gatheredBytes() {
    return gathered == null ? 0 : gathered.size();
  }
}
