package io.phaseloop.fs;

import static java.nio.file.StandardOpenOption.READ;

import io.phaseloop.AbortSignal;
import io.phaseloop.SystemException;
import io.phaseloop.internal.util.NotText;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.CodingErrorAction;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads whole files. Each call blocks from open to close, so it takes one trip to the pool. */
final class FileReads {
  private static final Set<OpenOption> READING = Set.of(READ);

  /** What one buffer can hold. */
  private static final int LARGEST_ARRAY = Integer.MAX_VALUE - 9;

  /** A file that leaves the heap no room for anything else is refused too. */
  private static final long LARGEST_FILE =
      Math.min(LARGEST_ARRAY, Runtime.getRuntime().maxMemory() / 2);

  /** A file of unknown size is held twice, while its pieces are joined. */
  private static final long LARGEST_UNSIZED_FILE =
      Math.min(LARGEST_ARRAY, Runtime.getRuntime().maxMemory() / 4);

  private static final int FIRST_GUESS = 8 * 1024;
  private static final int PIECE_BYTES = 64 * 1024;

  /** Above this, one system call more or less makes no difference. */
  private static final int SMALL_BYTES = 32 * 1024;

  private static final ThreadLocal<ByteBuffer> SCRATCH =
      ThreadLocal.withInitial(() -> ByteBuffer.allocateDirect(SMALL_BYTES));

  private FileReads() {}

  static ByteBuffer read(Path path, Optional<Stats> stats, @Nullable AbortSignal signal)
      throws Exception {
    FileCall reading = new FileCall("read", path);
    if (stats.isPresent() && stats.get().isDirectory()) {
      throw reading.failure("EISDIR");
    }
    boolean regular = stats.isPresent() && stats.get().isFile();
    int expected = fitting(regular ? stats.get().size() : 0, reading);
    FileChannel channel = open(path);
    return reading.get(
        () -> {
          try (channel) {
            ByteBuffer small = readSmall(channel, expected);
            if (small != null) {
              return small;
            }
            // Ask the open file, since the path may have been replaced after it was looked at.
            int size = fitting(regular ? channel.size() : 0, reading);
            // Pipes, devices and the files under /proc claim to be empty.
            return size == 0
                ? readToEnd(channel, reading, signal)
                : readSized(channel, size, signal);
          }
        });
  }

  /**
   * Reads a small file with one system call. It asks for a byte more than expected, so getting
   * exactly the expected number shows that the size was right. Otherwise it returns null, and the
   * channel still stands at its start.
   */
  private static @Nullable ByteBuffer readSmall(FileChannel channel, int expected)
      throws IOException {
    if (expected <= 0 || expected >= SMALL_BYTES) {
      return null;
    }
    ByteBuffer scratch = SCRATCH.get().clear().limit(expected + 1);
    if (channel.read(scratch, 0) != expected) {
      return null;
    }
    byte[] bytes = new byte[expected];
    scratch.get(0, bytes);
    return ByteBuffer.wrap(bytes);
  }

  /**
   * Text takes one to three times the memory of its bytes. So this has no fixed limit, and reports
   * running out of heap as a file that is too large.
   */
  static String decode(ByteBuffer bytes, Charset charset, CodingErrorAction onBadBytes, Path path)
      throws SystemException {
    try {
      // String's constructor needs far less memory than a decoder, but turns bad bytes into U+FFFD.
      // So the decoder runs only if that character turns up.
      String text = new String(bytes.array(), bytes.arrayOffset(), bytes.limit(), charset);
      if (onBadBytes.equals(CodingErrorAction.REPLACE) || text.indexOf('\uFFFD') < 0) {
        return text;
      }
      return charset
          .newDecoder()
          .onMalformedInput(onBadBytes)
          .onUnmappableCharacter(onBadBytes)
          .decode(bytes)
          .toString();
    } catch (CharacterCodingException e) {
      int offset = bytes.position();
      throw new FileCall("read", path)
          .failure(NotText.CODE, NotText.describe(bytes.get(offset), offset, charset));
    } catch (OutOfMemoryError noRoom) {
      throw new FileCall("read", path)
          .failure(
              "ERR_FS_FILE_TOO_LARGE",
              "the heap has no room for the text of %d bytes; use Fs.createReadStream"
                  .formatted(bytes.limit()));
    }
  }

  private static int fitting(long size, FileCall call) throws SystemException {
    if (size > LARGEST_FILE) {
      throw tooLarge(call, Long.toString(size), LARGEST_FILE);
    }
    return (int) size;
  }

  static FileChannel open(Path path) throws Exception {
    return new FileCall("open", path).get(() -> FileChannel.open(path, READING));
  }

  /** The file may have shrunk. As in Node, what was appended since is left out. */
  private static ByteBuffer readSized(FileChannel channel, int size, @Nullable AbortSignal signal)
      throws IOException {
    ByteBuffer buffer = readUpTo(size, channel, signal);
    return buffer.limit() == size ? buffer : joined(List.of(buffer));
  }

  /** In small pieces, since a buffer that doubles would need three times the room. */
  private static ByteBuffer readToEnd(
      FileChannel channel, FileCall call, @Nullable AbortSignal signal) throws IOException {
    List<ByteBuffer> pieces = new ArrayList<>();
    long size = 0;
    for (int room = FIRST_GUESS; ; room = PIECE_BYTES) {
      ByteBuffer piece = readUpTo(room, channel, signal);
      pieces.add(piece);
      size += piece.limit();
      if (size > LARGEST_UNSIZED_FILE) {
        throw tooLarge(call, "at least " + size, LARGEST_UNSIZED_FILE);
      }
      if (piece.limit() < room) {
        return joined(pieces);
      }
    }
  }

  private static ByteBuffer readUpTo(int size, FileChannel channel, @Nullable AbortSignal signal)
      throws IOException {
    ByteBuffer buffer = ByteBuffer.allocate(size);
    while (buffer.hasRemaining() && Transfers.readOnce(channel, buffer, Transfers.CURRENT) >= 0) {
      if (signal != null) {
        signal.throwIfAborted();
      }
    }
    return buffer.flip();
  }

  private static ByteBuffer joined(List<ByteBuffer> pieces) {
    ByteBuffer whole = ByteBuffer.allocate((int) Transfers.sizeOf(pieces));
    pieces.forEach(whole::put);
    return whole.flip();
  }

  private static SystemException tooLarge(FileCall call, String size, long limit) {
    return call.failure(
        "ERR_FS_FILE_TOO_LARGE",
        "the file has %s bytes, too many for one buffer (the limit is %d); use Fs.createReadStream"
            .formatted(size, limit));
  }
}
