package io.phaseloop.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import java.util.regex.Pattern;

/**
 * Holds the lines of one chunked body to RFC 9112, section 7.1. Some versions of Netty read {@code
 * 1 x} or {@code 100000001} as the size 1, where a proxy would end the chunk elsewhere, and all
 * take a folded trailer. It goes over the bytes that Netty has accepted, and skips the data.
 */
final class ChunkCheck {
  private static final String BLANKS = "[ \\t]*+";
  private static final String TOKEN = "[-!#$%&'*+.^_`|~0-9A-Za-z]++";
  private static final String QUOTED =
      "\"(?:[\\t !#-\\[\\]-~\\x80-\\xff]|\\\\[\\t -~\\x80-\\xff])*+\"";
  private static final Pattern EXTENSIONS =
      Pattern.compile(
          "(?:%1$s;%1$s%2$s(?:%1$s=%1$s(?:%2$s|%3$s))?+)++".formatted(BLANKS, TOKEN, QUOTED));

  /** What is left of a chunk's data and of the line end after it. */
  private long bytesToSkip;

  private boolean inTrailers;

  /** Checks the body's next bytes. Netty accepts a line only whole, with its CR and LF. */
  void check(ByteBuf input, int from, int to) throws Refusal {
    int at = from;
    while (at < to) {
      if (bytesToSkip > 0) {
        int skipped = (int) Math.min(bytesToSkip, to - at);
        bytesToSkip -= skipped;
        at += skipped;
        continue;
      }
      int lineFeed = input.indexOf(at, to, (byte) '\n');
      if (!inTrailers) {
        long size = size(input, at, lineFeed - 1);
        inTrailers = size == 0;
        bytesToSkip = inTrailers ? 0 : size + 2;
      } else if (input.getByte(at) == ' ' || input.getByte(at) == '\t') {
        throw Refusal.invalid(400, "a trailer is folded over several lines");
      }
      at = lineFeed + 1;
    }
  }

  private static long size(ByteBuf input, int start, int end) throws Refusal {
    long size = 0;
    int at = start;
    for (; at < end && size <= Integer.MAX_VALUE; at++) {
      int digit = Character.digit(input.getUnsignedByte(at), 16);
      if (digit < 0) {
        break;
      }
      size = size * 16 + digit;
    }
    if (at == start
        || size > Integer.MAX_VALUE
        || (at < end && !EXTENSIONS.matcher(input.toString(at, end - at, ISO_8859_1)).matches())) {
      throw Refusal.invalid(400, "the line that gives a chunk's size is malformed");
    }
    return size;
  }
}
