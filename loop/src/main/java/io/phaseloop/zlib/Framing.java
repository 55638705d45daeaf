package io.phaseloop.zlib;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.Checksum;
import java.util.zip.Deflater;

/** The header and trailer of compressed data, with the sums that go into the trailer. */
final class Framing {
  private static final byte UNKNOWN_SYSTEM = (byte) 255;

  private final Format format;
  private final Checksum checksum;

  /** Modulo 2^32, as gzip stores it. */
  private int length;

  Framing(Format format) {
    this.format = format;
    this.checksum = format == Format.GZIP ? new CRC32() : new Adler32();
  }

  /** Takes uncompressed bytes into the sums. The buffer keeps its position. */
  void count(ByteBuffer bytes) {
    if (format != Format.RAW) {
      length += bytes.remaining();
      checksum.update(bytes.duplicate());
    }
  }

  /** The level is only a hint to readers. */
  byte[] header(int level) {
    return switch (format) {
      case GZIP -> {
        byte hint = (byte) (level == 9 ? 2 : level < 2 ? 4 : 0);
        yield new byte[] {
          0x1f, (byte) 0x8b, Deflater.DEFLATED, 0, 0, 0, 0, 0, hint, UNKNOWN_SYSTEM
        };
      }
      case ZLIB ->
          new byte[] {
            0x78, (byte) (level < 2 ? 0x01 : level < 6 ? 0x5e : level == 6 ? 0x9c : 0xda)
          };
      case RAW -> new byte[0];
    };
  }

  byte[] trailer() {
    int sum = (int) checksum.getValue();
    return switch (format) {
      case GZIP ->
          ByteBuffer.allocate(8).order(ByteOrder.LITTLE_ENDIAN).putInt(sum).putInt(length).array();
      case ZLIB -> ByteBuffer.allocate(4).putInt(sum).array();
      case RAW -> new byte[0];
    };
  }
}
