package io.phaseloop.stream;

import io.phaseloop.internal.support.Ranges;
import org.jspecify.annotations.Nullable;

/** Finds the lines in text that arrives in pieces. Not thread-safe. */
final class LineSplitter {
  private static final char BYTE_ORDER_MARK = '\uFEFF';

  private final int maxLineLength;

  /** The start of a line that began in an earlier piece. */
  private @Nullable StringBuilder begun;

  private String text = "";
  private int position;

  // The next of each terminator at or after the position; the text's length if there is none.
  private int lineFeed;
  private int carriageReturn;

  private long lines;
  private boolean started;
  private boolean afterCarriageReturn;
  private boolean last;

  LineSplitter(int maxLineLength) {
    Ranges.checkAtLeast(1, "maxLineLength", maxLineLength);
    this.maxLineLength = maxLineLength;
  }

  /** Takes the next piece, once {@link #next} has returned null. */
  void accept(String piece, boolean isLast) {
    text = piece;
    last = isLast;
    position = 0;
    lineFeed = -1;
    carriageReturn = -1;
    if (!started && !piece.isEmpty()) {
      started = true;
      position = piece.charAt(0) == BYTE_ORDER_MARK ? 1 : 0;
    }
  }

  /**
   * The next line, or null if it is not complete yet.
   *
   * @throws StreamException if it is too long, and again at each later call
   */
  @Nullable String next() {
    if (afterCarriageReturn && position < text.length()) {
      afterCarriageReturn = false;
      position += text.charAt(position) == '\n' ? 1 : 0;
    }
    lineFeed = lineFeed < position ? find('\n') : lineFeed;
    carriageReturn = carriageReturn < position ? find('\r') : carriageReturn;
    int start = position;
    int end = Math.min(lineFeed, carriageReturn);
    if (end - start > maxLineLength - (begun == null ? 0 : begun.length())) {
      throw new StreamException(
          "ERR_STREAM_LINE_TOO_LONG",
          "line %d is longer than the limit of %d chars. Raise maxLineLength if that is expected"
              .formatted(lines + 1, maxLineLength));
    }
    if (end < text.length()) {
      afterCarriageReturn = end == carriageReturn;
      position = end + 1;
      return line(start, end);
    }
    position = end;
    if (last) {
      return start < end || begun != null ? line(start, end) : null;
    }
    if (start < end) {
      begun = (begun == null ? new StringBuilder() : begun).append(text, start, end);
    }
    return null;
  }

  private String line(int start, int end) {
    StringBuilder beginning = begun;
    begun = null;
    lines++;
    return beginning == null
        ? text.substring(start, end)
        : beginning.append(text, start, end).toString();
  }

  private int find(char terminator) {
    int index = text.indexOf(terminator, position);
    return index < 0 ? text.length() : index;
  }
}
