package io.phaseloop.stream;

import static java.util.Objects.requireNonNull;

import io.phaseloop.internal.util.NotText;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CoderResult;
import java.nio.charset.CodingErrorAction;
import org.jspecify.annotations.Nullable;

/** Decodes bytes a piece at a time, and pushes what a subclass makes of each piece. */
abstract class DecodingStream<O> extends TransformStream<ByteBuffer, O> {
  /** The most text in one piece, however large the chunk. */
  private static final int PIECE_CHARS = 65_536;

  /** More than any character needs, in bytes or chars. */
  private static final int SLACK = 16;

  private final CharsetDecoder decoder;
  private CharBuffer chars = CharBuffer.allocate(0);

  /** What is not decoded yet. Between chunks, that is the start of a character. */
  private ByteBuffer input = ByteBuffer.allocate(0);

  private boolean inputWaits;
  private long decodedBytes;

  /**
   * The error for bytes that are not text. It is raised once the text before them has been pushed.
   */
  private @Nullable StreamException notText;

  DecodingStream(Charset charset, CodingErrorAction onBadBytes, HighWaterMark<? super O> mark) {
    super(HighWaterMark.bytes(), mark);
    decoder =
        requireNonNull(charset, "charset must not be null")
            .newDecoder()
            .onMalformedInput(requireNonNull(onBadBytes, "onBadBytes must not be null"))
            .onUnmappableCharacter(onBadBytes);
  }

  /** Takes the next piece of text, once {@link #next} has returned null. */
  abstract void accept(String text, boolean last);

  /** The next output, or null if that needs more text. */
  abstract @Nullable O next();

  @Override
  protected final void doTransform(ByteBuffer chunk, Callback done) {
    input =
        input.hasRemaining()
            ? ByteBuffer.allocate(input.remaining() + chunk.remaining())
                .put(input)
                .put(chunk)
                .flip()
            : chunk;
    inputWaits = true;
    produce(done);
  }

  @Override
  protected final void doFlush(Callback done) {
    decode(true);
    if (notText == null) {
      decoder.flush(chars);
    }
    accept(chars.flip().toString(), notText == null);
    produce(done);
  }

  private void produce(Callback done) {
    while (true) {
      O output;
      try {
        output = next();
      } catch (StreamException refused) {
        refuse(refused);
        return;
      }
      if (output == null && notText != null) {
        refuse(notText);
        return;
      }
      if (output == null && !inputWaits) {
        done.done();
        return;
      }
      if (output == null) {
        decodePiece();
      } else if (!push(output)) {
        whenRoom(() -> produce(done));
        return;
      }
    }
  }

  /**
   * Fails the stream after its buffered output. The write is not called back, so that no more input
   * is taken.
   */
  private void refuse(StreamException error) {
    pushError(error);
    whenRoom(() -> {});
  }

  private CoderResult decode(boolean last) {
    int before = input.position();
    CoderResult result = decoder.decode(input, clearedChars(), last);
    decodedBytes += input.position() - before;
    if (result.isError()) {
      byte first = input.get(input.position());
      notText =
          new StreamException(
              NotText.CODE, NotText.describe(first, decodedBytes, decoder.charset()));
    }
    return result;
  }

  private void decodePiece() {
    inputWaits = decode(false).isOverflow();
    if (!inputWaits && notText == null) {
      // Lets go of the chunk.
      input = Chunks.copy(input);
    }
    accept(chars.flip().toString(), false);
  }

  private CharBuffer clearedChars() {
    int needed = (int) Math.min(PIECE_CHARS, (long) input.remaining() + SLACK);
    if (chars.capacity() < needed) {
      chars = CharBuffer.allocate(Math.min(PIECE_CHARS, Math.max(needed, 2 * chars.capacity())));
    }
    return chars.clear();
  }
}
