package io.phaseloop.bench.net;

import java.nio.ByteBuffer;
import java.util.zip.CRC32;

/** The length and CRC-32 of some bytes: a server's answer to an upload, and a client's check. */
final class Receipt {
  private final CRC32 crc = new CRC32();
  private long bytes;

  void add(ByteBuffer chunk) {
    bytes += chunk.remaining();
    crc.update(chunk);
  }

  long bytes() {
    return bytes;
  }

  @Override
  public String toString() {
    return bytes + " " + crc.getValue();
  }
}
