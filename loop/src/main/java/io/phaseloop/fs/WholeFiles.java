package io.phaseloop.fs;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;

import io.phaseloop.AbortSignal;
import io.phaseloop.SystemException;
import io.phaseloop.ThrowingRunnable;
import io.phaseloop.internal.util.NotText;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.CodingErrorAction;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Blocking work on whole files, from open to close, so that each takes one trip to the pool. */
final class WholeFiles {
  private static final Set<OpenOption> READING = Set.of(READ);

  /** What one buffer can hold. */
  private static final int LARGEST_ARRAY = Integer.MAX_VALUE - 9;

  /** A file that leaves the heap no room for anything else is refused too. */
  private static final long LARGEST_FILE =
      Math.min(LARGEST_ARRAY, Runtime.getRuntime().maxMemory() / 2);

  /** A file of unknown size is held twice, while its pieces are joined. */
  private static final long LARGEST_UNSIZED_FILE =
      Math.min(LARGEST_ARRAY, Runtime.getRuntime().maxMemory() / 4);

  private static final String MODE = "unix:mode";
  private static final int FIRST_GUESS = 8 * 1024;
  private static final int PIECE_BYTES = 64 * 1024;
  private static final int BYTES_BETWEEN_ABORT_CHECKS = 4 * 1024 * 1024;

  /** A copy looks at its signal after this much. */
  private static final long COPY_STEP_BYTES = 64 << 20;

  private WholeFiles() {}

  static ByteBuffer read(Path path, Optional<Stats> stats, @Nullable AbortSignal signal)
      throws Exception {
    FileCall reading = new FileCall("read", path);
    if (stats.isPresent() && stats.get().isDirectory()) {
      throw reading.failure("EISDIR");
    }
    boolean regular = stats.isPresent() && stats.get().isFile();
    fitting(regular ? stats.get().size() : 0, reading);
    FileChannel channel = openToRead(path);
    return reading.get(
        () -> {
          try (channel) {
            // Of the open file: the path may lead to another than when it was looked at.
            int size = fitting(regular ? channel.size() : 0, reading);
            // Pipes, devices and the files under /proc claim to be empty.
            return size == 0
                ? readToEnd(channel, reading, signal)
                : readSized(channel, size, signal);
          }
        });
  }

  /** Text takes from one to three times the room of its bytes, so no limit fits every file. */
  static String decode(ByteBuffer bytes, Charset charset, CodingErrorAction onBadBytes, Path path)
      throws SystemException {
    try {
      // The constructor needs far less room than a decoder, but it always replaces.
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

  static FileChannel openToRead(Path path) throws Exception {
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

  static void write(Path path, ByteBuffer data, WriteOptions options) throws Exception {
    FileChannel channel = options.open(path);
    closeAfter(channel, path, () -> fill(channel, path, data, options));
  }

  private static void fill(FileChannel channel, Path path, ByteBuffer data, WriteOptions options)
      throws Exception {
    FileCall writing = new FileCall("write", path);
    for (int end = data.limit(); data.position() < end; ) {
      options.throwIfAborted();
      data.limit(data.position() + Math.min(end - data.position(), BYTES_BETWEEN_ABORT_CHECKS));
      writing.run(() -> Transfers.writeAll(channel, data, Transfers.CURRENT));
    }
    options.syncIfAsked(channel, path);
  }

  /** A failed close may be the first word of a failed write, so it is an error of its own. */
  private static void closeAfter(FileChannel channel, Path path, ThrowingRunnable work)
      throws Exception {
    new FileCall("close", path)
        .run(
            () -> {
              try (channel) {
                work.run();
              }
            });
  }

  static void replace(Path path, ByteBuffer data) throws Exception {
    FileCall call = new FileCall("replace", path);
    Path target = call.get(() -> behindLinks(path, call));
    Stats old = call.get(() -> Stats.find(target)).orElse(null);
    if (old != null && !old.isFile()) {
      throw call.failure(old.isDirectory() ? "EISDIR" : "EINVAL");
    }
    String name = ".replace-" + Long.toHexString(ThreadLocalRandom.current().nextLong());
    Path draft = target.resolveSibling(name);
    WriteOptions fresh = WriteOptions.defaults().flags(CREATE_NEW).sync(true);
    // Until it has the file's group, nobody else may open the draft.
    WriteOptions options =
        old == null ? fresh : fresh.permissions(PosixFilePermissions.fromString("rw-------"));
    FileChannel channel = call.get(() -> options.openUnnamed(draft));
    try {
      closeAfter(
          channel,
          path,
          () -> {
            if (old != null && old.attributes() instanceof PosixFileAttributes posix) {
              call.run(() -> inherit(posix, draft));
            }
            fill(channel, path, data, options);
          });
      call.run(() -> Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE));
    } catch (Exception failure) {
      try {
        Files.deleteIfExists(draft);
      } catch (IOException leftBehind) {
        failure.addSuppressed(leftBehind);
      }
      throw failure;
    }
    syncDirectory(draft.toAbsolutePath().getParent(), path);
  }

  /** Unlike {@link Path#toRealPath}, this follows a link to a file that does not exist yet. */
  private static Path behindLinks(Path path, FileCall call) throws IOException {
    Path target = path;
    for (int hops = 0; Files.isSymbolicLink(target); hops++) {
      if (hops == 40) {
        throw call.failure("ELOOP");
      }
      target = target.resolveSibling(Files.readSymbolicLink(target));
    }
    return target;
  }

  private static void inherit(PosixFileAttributes old, Path draft) throws IOException {
    PosixFileAttributeView view = Files.getFileAttributeView(draft, PosixFileAttributeView.class);
    try {
      view.setGroup(old.group());
      view.setOwner(old.owner());
    } catch (IOException notAllowed) {
      // Only root may give a file away. For others, as with any editor, it becomes their own.
    }
    boolean keptGroup = view.readAttributes().group().equals(old.group());
    view.setPermissions(keptGroup ? old.permissions() : forAnotherGroup(old.permissions()));
  }

  /** People move between the group and the others, so both get only what both had. */
  private static Set<PosixFilePermission> forAnotherGroup(Set<PosixFilePermission> permissions) {
    char[] bits = PosixFilePermissions.toString(permissions).toCharArray();
    for (int group = 3, others = 6; others < bits.length; group++, others++) {
      if (bits[group] != bits[others]) {
        bits[group] = '-';
        bits[others] = '-';
      }
    }
    return PosixFilePermissions.fromString(new String(bits));
  }

  /** Makes a rename outlast a power cut, where a directory can be opened: not on Windows. */
  private static void syncDirectory(@Nullable Path directory, Path path) throws Exception {
    FileChannel channel;
    try {
      channel = FileChannel.open(directory, READING);
    } catch (IOException cannotBeOpened) {
      return;
    }
    try (channel) {
      channel.force(true);
    } catch (IOException e) {
      SystemException error = new FileCall("fsync", path).failure(e);
      if (!Set.of("EINVAL", "ENOTSUP").contains(error.code())) {
        throw error;
      }
    }
  }

  /** Writes into the destination, as Node does; {@link Files#copy} would delete it first. */
  static void copy(Path source, Path destination, WriteOptions options) throws IOException {
    options.throwIfAborted();
    Stats stats = Stats.of(source);
    if (stats.isDirectory()) {
      throw FileCall.between("copyfile", source, destination).failure("EISDIR");
    }
    if (!options.isExclusive() && isSameFile(source, destination)) {
      return;
    }
    try (FileChannel from = FileChannel.open(source, READING);
        FileChannel to = options.likeFile(stats).openUnnamed(destination)) {
      if (Stats.hasPermissions(source)
          && Stats.hasPermissions(destination)
          && Files.isRegularFile(destination)) {
        copyPermissions(stats, destination);
      }
      long copied = 0;
      while (copied < stats.size()) {
        options.throwIfAborted();
        long count = from.transferTo(copied, Math.min(stats.size() - copied, COPY_STEP_BYTES), to);
        if (count <= 0) {
          break;
        }
        copied += count;
      }
      // A file of unknown size has all of its content still to come.
      ByteBuffer rest = ByteBuffer.allocate(FIRST_GUESS);
      for (long at = copied == 0 ? Transfers.CURRENT : copied;
          Transfers.readOnce(from, rest.clear(), at) >= 0; ) {
        options.throwIfAborted();
        at = Transfers.advance(at, rest.position());
        Transfers.writeAll(to, rest.flip(), Transfers.CURRENT);
      }
    }
  }

  static void copyPermissions(Stats source, Path destination) throws IOException {
    try {
      if (source.isDirectory() && hasMode(source.path()) && hasMode(destination)) {
        // Without its sticky bit, a shared directory lets anyone delete others' files.
        Files.setAttribute(destination, MODE, Files.getAttribute(source.path(), MODE));
      } else {
        Files.setPosixFilePermissions(destination, source.permissions().orElseThrow());
      }
    } catch (IOException e) {
      // Somebody else's file keeps its own, and so does one on a FAT or SMB volume.
      if (!Set.of("EPERM", "ENOTSUP").contains(SystemException.from(e, "chmod").code())) {
        throw e;
      }
    }
  }

  private static boolean hasMode(Path path) {
    return path.getFileSystem().supportedFileAttributeViews().contains("unix");
  }

  private static boolean isSameFile(Path source, Path destination) throws IOException {
    try {
      return Files.isSameFile(source, destination);
    } catch (NoSuchFileException e) {
      return false;
    }
  }
}
