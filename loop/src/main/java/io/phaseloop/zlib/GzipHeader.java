package io.phaseloop.zlib;

import java.nio.ByteBuffer;
import java.util.zip.CRC32;
import java.util.zip.Deflater;

/** Reads past the header of one gzip member, in pieces of any size, and keeps none of it. */
final class GzipHeader {
  private static final int MAGIC = 0x8b1f;
  private static final int RESERVED_FLAGS = 0xe0;

  /** The fields in order, each with the flag that says it is there. */
  private enum Field {
    MAGIC(0),
    METHOD_AND_FLAGS(0),
    TIME_AND_SYSTEM(0),
    EXTRA_LENGTH(4),
    EXTRA(4),
    NAME(8),
    COMMENT(16),
    CHECKSUM(2);

    final int flag;

    Field(int flag) {
      this.flag = flag;
    }
  }

  private static final Field[] FIELDS = Field.values();

  private final CRC32 checksum = new CRC32();
  private int index;
  private int flags;
  private int extraBytes;

  /** How many bytes of the field have come, and the last two of them as a number. */
  private int count;

  private int word;

  /** Returns true at the header's end, and false if it needs more. */
  boolean read(ByteBuffer input) throws ZlibException {
    while (index < FIELDS.length) {
      Field field = FIELDS[index];
      boolean absent =
          (flags & field.flag) != field.flag || (field == Field.EXTRA && extraBytes == 0);
      if (!absent && !input.hasRemaining()) {
        return false;
      }
      if (absent || take(field, input.get() & 0xff)) {
        index++;
        count = 0;
      }
    }
    return true;
  }

  /** Returns whether this byte ends the field. */
  private boolean take(Field field, int next) throws ZlibException {
    count++;
    word = (word >>> 8) | (next << 8);
    if (field != Field.CHECKSUM) {
      checksum.update(next);
    }
    return switch (field) {
      case TIME_AND_SYSTEM -> count == 6;
      case EXTRA -> count == extraBytes;
      case NAME, COMMENT -> next == 0;
      default -> count == 2 && takeWord(field);
    };
  }

  private boolean takeWord(Field field) throws ZlibException {
    switch (field) {
      case MAGIC -> check(word == MAGIC, "incorrect header check");
      case METHOD_AND_FLAGS -> {
        flags = word >>> 8;
        check((word & 0xff) == Deflater.DEFLATED, "unknown compression method");
        check((flags & RESERVED_FLAGS) == 0, "unknown header flags set");
      }
      case EXTRA_LENGTH -> extraBytes = word;
      default -> check(word == (checksum.getValue() & 0xffff), "header crc mismatch");
    }
    return true;
  }

  private static void check(boolean condition, String message) throws ZlibException {
    if (!condition) {
      throw ZlibException.damaged(message);
    }
  }
}
