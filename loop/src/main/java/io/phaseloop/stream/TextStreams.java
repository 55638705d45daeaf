package io.phaseloop.stream;

import static java.nio.charset.CodingErrorAction.REPORT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.phaseloop.internal.util.Utf8;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CodingErrorAction;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Stages between bytes and text. A character may be split over chunks. Call the methods on a loop.
 *
 * <p>Bytes that are not text in the charset fail the stream with {@code
 * ERR_ENCODING_INVALID_ENCODED_DATA} and their offset, after the text or the whole lines before
 * them. With {@link CodingErrorAction#REPLACE} they become U+FFFD, as in Node.
 *
 * <p>A line ends at LF, CRLF or CR, which is left out; the last one needs no end. A byte order mark
 * before the first line is dropped. A line above the limit fails the stream with {@code
 * ERR_STREAM_LINE_TOO_LONG}, after the lines before it.
 */
public final class TextStreams {
  /** The default limit on a line, in chars. */
  public static final int MAX_LINE_LENGTH = 1 << 20;

  private static final HighWaterMark<String> CHARS = HighWaterMark.weighed(65_536, String::length);
  private static final HighWaterMark<Object> BATCHES = HighWaterMark.objects(4);

  private TextStreams() {}

  /** Writes text as UTF-8 to any sink of bytes. A {@link ByteSink} has this as a method. */
  public static boolean write(WritableStream<? super ByteBuffer> sink, String text) {
    return requireNonNull(sink, "sink must not be null").write(Utf8.encode(text));
  }

  /**
   * Encodes text as UTF-8. A surrogate pair may be split over chunks, and half of one becomes
   * U+FFFD.
   */
  public static TransformStream<String, ByteBuffer> encode() {
    return new TransformStream<String, ByteBuffer>(CHARS, HighWaterMark.bytes()) {
      private String firstHalf = "";

      @Override
      protected void doTransform(String chunk, Callback done) {
        String text = firstHalf.concat(chunk);
        int end = text.length();
        if (end > 0 && Character.isHighSurrogate(text.charAt(end - 1))) {
          end--;
        }
        firstHalf = text.substring(end);
        emit(text.substring(0, end), done);
      }

      @Override
      protected void doFlush(Callback done) {
        emit(firstHalf, done);
      }

      private void emit(String text, Callback done) {
        if (!text.isEmpty()) {
          push(Utf8.encode(text));
        }
        done.done();
      }
    };
  }

  /** Decodes UTF-8. */
  public static TransformStream<ByteBuffer, String> decode() {
    return decode(UTF_8);
  }

  /** Decodes into strings that are never empty and never split a surrogate pair. */
  public static TransformStream<ByteBuffer, String> decode(Charset charset) {
    return decode(charset, REPORT);
  }

  /** Like {@link #decode(Charset)}, with an action for bytes that are not text. */
  public static TransformStream<ByteBuffer, String> decode(
      Charset charset, CodingErrorAction onBadBytes) {
    return new DecodingStream<String>(charset, onBadBytes, CHARS) {
      private @Nullable String pending;

      @Override
      boolean isEmptyLeftover(String text) {
        return text.isEmpty();
      }

      @Override
      void accept(String text, boolean last) {
        pending = text.isEmpty() ? null : text;
      }

      @Override
      @Nullable String next() {
        String text = pending;
        pending = null;
        return text;
      }
    };
  }

  /** Splits UTF-8 into lines of at most {@link #MAX_LINE_LENGTH} chars. */
  public static TransformStream<ByteBuffer, String> lines() {
    return lines(UTF_8);
  }

  /** Splits text into lines of at most {@link #MAX_LINE_LENGTH} chars. */
  public static TransformStream<ByteBuffer, String> lines(Charset charset) {
    return lines(charset, MAX_LINE_LENGTH);
  }

  /** Splits text into lines of at most this many chars. */
  public static TransformStream<ByteBuffer, String> lines(Charset charset, int maxLineLength) {
    return lines(charset, maxLineLength, REPORT);
  }

  /** Like {@link #lines(Charset, int)}, with an action for bytes that are not text. */
  public static TransformStream<ByteBuffer, String> lines(
      Charset charset, int maxLineLength, CodingErrorAction onBadBytes) {
    LineSplitter splitter = new LineSplitter(maxLineLength);
    return new DecodingStream<String>(charset, onBadBytes, CHARS) {
      @Override
      void accept(String text, boolean last) {
        splitter.accept(text, last);
      }

      @Override
      @Nullable String next() {
        return splitter.next();
      }
    };
  }

  /** {@link #lineBatches(Charset, int)} for UTF-8 and {@link #MAX_LINE_LENGTH}. */
  public static TransformStream<ByteBuffer, List<String>> lineBatches() {
    return lineBatches(UTF_8, MAX_LINE_LENGTH);
  }

  /**
   * Splits text into lists of lines, to hand to other threads for parsing. A list holds the lines
   * that one chunk of input completes, or 65,536 chars of a larger chunk. It is never empty, and is
   * the consumer's to keep.
   */
  public static TransformStream<ByteBuffer, List<String>> lineBatches(
      Charset charset, int maxLineLength) {
    return lineBatches(charset, maxLineLength, REPORT);
  }

  /** Like {@link #lineBatches(Charset, int)}, with an action for bytes that are not text. */
  public static TransformStream<ByteBuffer, List<String>> lineBatches(
      Charset charset, int maxLineLength, CodingErrorAction onBadBytes) {
    LineSplitter splitter = new LineSplitter(maxLineLength);
    return new DecodingStream<List<String>>(charset, onBadBytes, BATCHES) {
      @Override
      void accept(String text, boolean last) {
        splitter.accept(text, last);
      }

      @Override
      @Nullable List<String> next() {
        List<String> batch = new ArrayList<>();
        try {
          for (String line; (line = splitter.next()) != null; ) {
            batch.add(line);
          }
        } catch (StreamException tooLong) {
          // The splitter throws again at the next call, after the good lines are out.
          if (batch.isEmpty()) {
            throw tooLong;
          }
        }
        return batch.isEmpty() ? null : batch;
      }
    };
  }
}
