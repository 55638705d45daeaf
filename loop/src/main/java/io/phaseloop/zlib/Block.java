package io.phaseloop.zlib;

import java.nio.ByteBuffer;
import java.util.zip.Deflater;
import org.jspecify.annotations.Nullable;

/**
 * A stretch of input that is compressed by itself, on any thread. Each block's output ends on a
 * byte boundary, so the outputs in a row are one deflate stream. It borrows a deflater only for the
 * call, so queued blocks and idle streams hold no native memory.
 */
final class Block {
  private final byte[] header;
  private final ByteBuffer input;
  private final int historyBytes;
  private final byte @Nullable [] trailer;

  /**
   * Takes the input for good.
   *
   * @param input from index 0, the end of the blocks before for matches to refer to, and then this
   *     block's own bytes
   * @param trailer null unless this is the last block
   */
  Block(byte[] header, ByteBuffer input, int historyBytes, byte @Nullable [] trailer) {
    this.header = header;
    this.input = input;
    this.historyBytes = historyBytes;
    this.trailer = trailer;
  }

  /** The output of a last block with no input: a final deflate block that holds only its end. */
  static ByteBuffer emptyLast(byte[] trailer) {
    return ByteBuffer.allocate(2 + trailer.length).put((byte) 3).put((byte) 0).put(trailer).flip();
  }

  /** The deflater is new, or has been reset. */
  ByteBuffer deflate(Deflater deflater, ZlibOptions options) {
    if (trailer != null && historyBytes > 0 && historyBytes == input.limit()) {
      return emptyLast(trailer); // At level 0, zlib would write other bytes for the same thing.
    }
    Output output = new Output((input.limit() - historyBytes) / 3, Output.MOST_BYTES);
    output.add(header);
    if (historyBytes > 0) {
      deflater.setDictionary(input.slice(0, historyBytes));
    }
    for (int at = historyBytes, step; at < input.limit(); at += step) {
      options.throwIfAborted();
      step = Math.min(Output.STEP_BYTES, input.limit() - at);
      deflater.setInput(input.slice(at, step));
      while (!deflater.needsInput()) {
        step(deflater, output, Deflater.NO_FLUSH);
      }
    }
    end(deflater, output);
    return output.toBuffer();
  }

  private void end(Deflater deflater, Output output) {
    if (trailer == null) {
      boolean filled;
      do {
        filled = step(deflater, output, Deflater.SYNC_FLUSH);
      } while (filled);
    } else {
      deflater.finish();
      while (!deflater.finished()) {
        step(deflater, output, Deflater.NO_FLUSH);
      }
      output.add(trailer);
    }
  }

  /** Returns whether it used all the room that it had, and so may have more to give. */
  private static boolean step(Deflater deflater, Output output, int flush) {
    ByteBuffer room = output.room();
    deflater.deflate(room, flush);
    output.keep(room);
    return !room.hasRemaining();
  }
}
