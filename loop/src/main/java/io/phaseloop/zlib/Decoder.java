package io.phaseloop.zlib;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;
import org.jspecify.annotations.Nullable;

/** Decompresses input that comes in pieces of any size. One thread uses it at a time. */
final class Decoder implements AutoCloseable {
  private enum State {
    HEADER,
    BODY,
    TRAILER,
    AFTER_MEMBER,
    /** Deflate data has ended, and nothing has followed yet. */
    DATA_ENDED,
    /** Bytes have followed the data. They and all others are ignored. */
    PADDING
  }

  private static final byte[] NO_BYTES = {};

  private final Format format;
  private final ZlibOptions options;
  private @Nullable Inflater inflater;
  private State state;

  // For the current gzip member. The inflater checks the zlib format by itself.
  private GzipHeader header = new GzipHeader();
  private Framing framing = new Framing(Format.GZIP);
  private final byte[] trailer = new byte[8];
  private int trailerBytes;

  Decoder(Format format, ZlibOptions options) {
    this.format = format;
    this.options = options;
    this.state = format == Format.GZIP ? State.HEADER : State.BODY;
  }

  /**
   * Goes on until the output is full or the input has given all that it can. After a full output,
   * call again with the same input, even if nothing of that remains.
   */
  void decode(ByteBuffer input, Output output) throws ZlibException {
    while (!output.isFull()) {
      State before = state;
      state =
          switch (state) {
            case HEADER -> header.read(input) ? State.BODY : state;
            case BODY -> inflate(input, output);
            case TRAILER -> readTrailer(input);
            case AFTER_MEMBER -> input.hasRemaining() ? nextMember(input) : state;
            case DATA_ENDED -> input.hasRemaining() ? State.PADDING : state;
            case PADDING -> state;
          };
      if (state == before) {
        return;
      }
    }
  }

  /** Whether the input may end here. */
  boolean isComplete() {
    return state == State.AFTER_MEMBER || state == State.DATA_ENDED || isPastData();
  }

  /** Whether bytes have come that do not belong to the data, so that no more output can. */
  boolean isPastData() {
    return state == State.PADDING;
  }

  @Override
  public void close() {
    if (inflater != null) {
      inflater.end();
      inflater = null;
    }
  }

  private State inflate(ByteBuffer input, Output output) throws ZlibException {
    if (inflater == null) {
      inflater = options.values.codecs.newInflater(format != Format.ZLIB);
    }
    inflater.setInput(input);
    while (!output.isFull()) {
      options.throwIfAborted();
      ByteBuffer room = output.room();
      try {
        inflater.inflate(room);
      } catch (DataFormatException e) {
        throw new ZlibException("Z_DATA_ERROR", e.getMessage(), e);
      }
      ByteBuffer inflated = output.keep(room);
      if (format == Format.GZIP) {
        framing.count(inflated);
      }
      if (inflater.finished()) {
        inflater.reset();
        return format == Format.GZIP ? State.TRAILER : State.DATA_ENDED;
      }
      if (inflater.needsDictionary()) {
        throw new ZlibException("Z_NEED_DICT", "the data needs a preset dictionary", null);
      }
      if (room.hasRemaining() && !input.hasRemaining()) {
        break;
      }
    }
    inflater.setInput(NO_BYTES); // Or the inflater would keep the chunk in memory.
    return State.BODY;
  }

  private State readTrailer(ByteBuffer input) throws ZlibException {
    int size = Math.min(input.remaining(), trailer.length - trailerBytes);
    input.get(trailer, trailerBytes, size);
    trailerBytes += size;
    if (trailerBytes < trailer.length) {
      return State.TRAILER;
    }
    int wrongAt = Arrays.mismatch(trailer, framing.trailer());
    if (wrongAt >= 0) {
      throw ZlibException.damaged(
          wrongAt < Integer.BYTES ? "incorrect data check" : "incorrect length check");
    }
    return State.AFTER_MEMBER;
  }

  private State nextMember(ByteBuffer input) {
    header = new GzipHeader();
    framing = new Framing(Format.GZIP);
    trailerBytes = 0;
    return input.get(input.position()) == 0 ? State.PADDING : State.HEADER;
  }
}
