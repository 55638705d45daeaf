package io.phaseloop.soak;

import static io.phaseloop.soak.Operation.require;

import io.phaseloop.fs.FileReadStream;
import io.phaseloop.fs.Fs;
import io.phaseloop.fs.ReadOptions;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** A part of the one block of seeded bytes that every operation sends, and so can check. */
record Slice(int start, int length) {
  private static final byte[] BLOCK = new byte[1 << 20];

  static {
    Random random = new Random(1);
    for (int i = 0; i < BLOCK.length; i++) {
      BLOCK[i] = (byte) ('a' + random.nextInt(16));
    }
  }

  static final Slice ALL = new Slice(0, BLOCK.length);

  static Slice pick(Operation operation, int maxLength) {
    int length = operation.upTo(maxLength);
    return new Slice(operation.random.nextInt(BLOCK.length - length + 1), length);
  }

  /** Reads what {@link #query()} writes, from the end of a URL. */
  static Slice of(String url) {
    String[] numbers = url.substring(url.indexOf('?') + 1).split("-", -1);
    return new Slice(Integer.parseInt(numbers[0]), Integer.parseInt(numbers[1]));
  }

  String query() {
    return "?" + start + "-" + length;
  }

  ByteBuffer bytes() {
    return ByteBuffer.wrap(BLOCK, start, length).slice();
  }

  /** In up to 16 pieces. */
  List<ByteBuffer> pieces() {
    List<ByteBuffer> pieces = new ArrayList<>();
    int size = length / (1 + start % 16) + 1;
    for (int at = 0; at < length; at += size) {
      pieces.add(bytes().slice(at, Math.min(size, length - at)));
    }
    return pieces;
  }

  /** From a file that holds {@link #ALL}. */
  FileReadStream readFrom(Path file) {
    return Fs.createReadStream(file, ReadOptions.defaults().start(start).end(start + length - 1));
  }

  void check(ByteBuffer whole) {
    require(whole.equals(bytes()), "the bytes differ");
  }

  /** Compares what arrives in pieces. */
  final class Arrival {
    private int position;
    private boolean differs;

    void add(ByteBuffer piece) {
      int size = piece.remaining();
      differs |= position + size > length || !piece.equals(bytes().slice(position, size));
      position += size;
    }

    boolean isRight() {
      return !differs && position == length;
    }

    void check() {
      require(isRight(), position + " of " + length + " bytes came, and differ: " + differs);
    }
  }
}
