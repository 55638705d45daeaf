package io.phaseloop.fs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import io.phaseloop.AbortSignal;
import io.phaseloop.CheckReturnValue;
import io.phaseloop.Promise;
import io.phaseloop.SystemException;
import io.phaseloop.ThrowingConsumer;
import io.phaseloop.ThrowingFunction;
import io.phaseloop.WorkerPool;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.support.Pools;
import io.phaseloop.internal.support.Ranges;
import io.phaseloop.internal.util.Throwables;
import io.phaseloop.internal.util.Utf8;
import io.phaseloop.stream.ReadableStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.Charset;
import java.nio.charset.CodingErrorAction;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermission;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The file system, without blocking. Call these methods on a loop. The work is done in the files
 * lane of that loop's {@link WorkerPool}, or in the blocking lane for a pipe or a device, and the
 * promise settles in the poll phase. Calls that are under way together have no order, as in Node.
 *
 * <pre>{@code
 * Loop.run(
 *     loop ->
 *         Fs.readText(settings)
 *             .catchError(SystemException.class, FilesExample::defaults)
 *             .thenCompose(text -> Fs.replaceFile(settings, text + "colour=blue\n"))
 *             .thenCompose(replaced -> Fs.stat(settings))
 *             .thenAccept(stats -> System.out.println(stats.size() + " bytes")));
 * }</pre>
 *
 * <p>A failure is a {@link SystemException} with Node's code, the operation and the path. Data that
 * is to be written keeps its position, and its bytes must not change until the promise settles.
 */
@CheckReturnValue
public final class Fs {
  private Fs() {}

  /**
   * A whole file's bytes, in a heap buffer whose array holds exactly them. A file of 2 GiB, or of
   * more than half the heap's limit, fails with {@code ERR_FS_FILE_TOO_LARGE}. One of unknown size,
   * such as a pipe, may have a quarter of the heap's limit.
   */
  public static Promise<ByteBuffer> readFile(Path path) {
    return read("Fs.readFile", path, null, bytes -> bytes);
  }

  /** {@link #readFile(Path)}, which the signal stops between two reads. */
  public static Promise<ByteBuffer> readFile(Path path, AbortSignal signal) {
    requireNonNull(signal, "signal must not be null");
    return read("Fs.readFile", path, signal, bytes -> bytes);
  }

  /** {@link #readText(Path, Charset)} for UTF-8. */
  public static Promise<String> readText(Path path) {
    return readText(path, UTF_8);
  }

  /**
   * A whole file as text. Bytes that are not text in this charset fail with {@code
   * ERR_ENCODING_INVALID_ENCODED_DATA}, which gives their offset.
   */
  public static Promise<String> readText(Path path, Charset charset) {
    return readText(path, charset, CodingErrorAction.REPORT);
  }

  /** A whole file as text. With {@code REPLACE}, bytes that are not text become U+FFFD. */
  public static Promise<String> readText(Path path, Charset charset, CodingErrorAction onBadBytes) {
    return text(path, charset, onBadBytes, null);
  }

  /** {@link #readText(Path)}, which the signal stops between two reads. */
  public static Promise<String> readText(Path path, AbortSignal signal) {
    return readText(path, UTF_8, signal);
  }

  /** {@link #readText(Path, Charset)}, which the signal stops between two reads. */
  public static Promise<String> readText(Path path, Charset charset, AbortSignal signal) {
    return readText(path, charset, CodingErrorAction.REPORT, signal);
  }

  /**
   * {@link #readText(Path, Charset, CodingErrorAction)}, which the signal stops between two reads.
   */
  public static Promise<String> readText(
      Path path, Charset charset, CodingErrorAction onBadBytes, AbortSignal signal) {
    return text(path, charset, onBadBytes, requireNonNull(signal, "signal must not be null"));
  }

  private static Promise<String> text(
      Path path, Charset charset, CodingErrorAction onBadBytes, @Nullable AbortSignal signal) {
    requireNonNull(charset, "charset must not be null");
    requireNonNull(onBadBytes, "onBadBytes must not be null");
    return read(
        "Fs.readText", path, signal, bytes -> FileReads.decode(bytes, charset, onBadBytes, path));
  }

  /** Creates a file or empties it, and writes the data. */
  public static Promise<Void> writeFile(Path path, ByteBuffer data) {
    return writeFile(path, data, WriteOptions.defaults());
  }

  /** Creates a file or empties it, and writes the text as UTF-8. */
  public static Promise<Void> writeFile(Path path, String text) {
    return writeFile(path, Utf8.encode(text));
  }

  /** Opens a file as the options say, writes the data and closes it. */
  public static Promise<Void> writeFile(Path path, ByteBuffer data, WriteOptions options) {
    return write("Fs.writeFile", path, data, requireNonNull(options, "options must not be null"));
  }

  /** Opens a file as the options say, writes the text as UTF-8 and closes it. */
  public static Promise<Void> writeFile(Path path, String text, WriteOptions options) {
    return writeFile(path, Utf8.encode(text), options);
  }

  /** Adds the data to the end of a file, which is created if need be. */
  public static Promise<Void> appendFile(Path path, ByteBuffer data) {
    return write("Fs.appendFile", path, data, WriteOptions.APPENDING);
  }

  /** Adds the text, as UTF-8, to the end of a file, which is created if need be. */
  public static Promise<Void> appendFile(Path path, String text) {
    return appendFile(path, Utf8.encode(text));
  }

  /**
   * Gives a file new content atomically: readers, and the disk after a crash, have all of the old
   * or all of the new. The file keeps its permissions, and a symbolic link to it stays a link. It
   * is a new file underneath, so other hard links keep the old content. If the writer may not keep
   * the file's group, the new group and the others get only the permissions that both had.
   */
  public static Promise<Void> replaceFile(Path path, ByteBuffer data) {
    ByteBuffer own = requireNonNull(data, "data must not be null").slice();
    return FileJobs.awaitedByClose(
        FileJobs.run(
            "Fs.replaceFile", new FileCall("replace", path), () -> FileWrites.replace(path, own)));
  }

  /** {@link #replaceFile(Path, ByteBuffer)} with text, as UTF-8. */
  public static Promise<Void> replaceFile(Path path, String text) {
    return replaceFile(path, Utf8.encode(text));
  }

  /** Streams a whole file. */
  public static FileReadStream createReadStream(Path path) {
    return createReadStream(path, ReadOptions.defaults());
  }

  /** Streams a file, or a range of it. */
  public static FileReadStream createReadStream(Path path, ReadOptions options) {
    requireNonNull(options, "options must not be null");
    return FileReadStream.open(new OpenFile("Fs.createReadStream", path), options);
  }

  /** A stream that creates a file or empties it, and writes it. */
  public static FileWriteStream createWriteStream(Path path) {
    return createWriteStream(path, WriteOptions.defaults());
  }

  /** A stream that opens a file as the options say, and writes it. */
  public static FileWriteStream createWriteStream(Path path, WriteOptions options) {
    requireNonNull(options, "options must not be null");
    return new FileWriteStream(new OpenFile("Fs.createWriteStream", path), options);
  }

  /** Opens a file with the flags of {@link FileChannel#open}; with none, for reading. */
  public static Promise<FileHandle> open(Path path, OpenOption... flags) {
    requireNonNull(flags, "flags must not be null");
    Set<OpenOption> all = Set.copyOf(List.of(flags));
    FileIdentity identity = new FileIdentity(path);
    return new OpenFile("Fs.open", path)
        .open(() -> new FileCall("open", path).get(() -> identity.open(all)))
        .then(file -> new FileHandle(file, identity, all.contains(APPEND)));
  }

  /**
   * Opens a file, calls a function, and closes the file once the function's promise settles. If
   * both fail, the function's error has that of the close as a suppressed one.
   */
  public static <T extends @Nullable Object> Promise<T> withFile(
      Path path, ThrowingFunction<FileHandle, ? extends Promise<T>> use, OpenOption... flags) {
    requireNonNull(use, "use must not be null");
    return open(path, flags)
        .thenCompose(file -> closeAfter(Promise.attempt(() -> use.apply(file)), file));
  }

  private static <T extends @Nullable Object> Promise<T> closeAfter(
      Promise<T> use, FileHandle file) {
    return use.catchCompose(
            error ->
                file.close()
                    .whenSettled(closed -> {}, second -> Throwables.suppress(error, second))
                    .thenCompose(closed -> use))
        .thenCompose(value -> file.close().then(closed -> value));
  }

  /** Describes a file, following links. */
  public static Promise<Stats> stat(Path path) {
    return FileJobs.get("Fs.stat", new FileCall("stat", path), () -> Stats.withNumbers(path));
  }

  /** Describes a file or, if it is a symbolic link, the link itself. */
  public static Promise<Stats> lstat(Path path) {
    return FileJobs.get(
        "Fs.lstat", new FileCall("lstat", path), () -> Stats.withNumbers(path, NOFOLLOW_LINKS));
  }

  /** Whether a file exists, following links. Where that cannot be told, the promise is rejected. */
  public static Promise<Boolean> exists(Path path) {
    FileCall call = new FileCall("stat", path);
    return FileJobs.get("Fs.exists", call, () -> Entries.exists(call));
  }

  /** The entries of a directory, each resolved against it, sorted by name. */
  public static Promise<List<Path>> list(Path directory) {
    return FileJobs.get(
        "Fs.list", new FileCall("scandir", directory), () -> TreeCursor.list(directory));
  }

  /**
   * Everything below a directory: depth first, sorted by name, each directory before its entries.
   * Links are reported and not followed. An entry that cannot be read fails the stream.
   */
  public static ReadableStream<Stats> walk(Path directory) {
    return walk(
        directory,
        error -> {
          throw error;
        });
  }

  /**
   * Like {@link #walk(Path)}, but goes on past an entry that cannot be read. The handler is given
   * its error, on the loop, and what the handler throws fails the stream.
   */
  public static ReadableStream<Stats> walk(
      Path directory, ThrowingConsumer<? super SystemException> onUnreadable) {
    requireNonNull(directory, "directory must not be null");
    requireNonNull(onUnreadable, "onUnreadable must not be null");
    return new WalkStream(Pools.current("Fs.walk").files(), directory, onUnreadable);
  }

  /**
   * The changes to a directory's entries, or to one file. A file is watched by its name, so the
   * watch outlasts its being replaced or rotated. The path must exist.
   *
   * <p>As in Node, the watch is set up inside this call, on the loop, so no later change is missed.
   */
  public static FileWatcher watch(Path path) {
    return new FileWatcher(Engine.require("Fs.watch"), new FileCall("watch", path), false);
  }

  /**
   * Like {@link #watch}, for all that is below a directory, now or later. Links below it are not
   * followed. The call lists the whole tree, on the loop.
   */
  public static FileWatcher watchTree(Path directory) {
    return new FileWatcher(Engine.require("Fs.watchTree"), new FileCall("watch", directory), true);
  }

  /** Creates a directory, whose parent must exist. */
  public static Promise<Void> mkdir(Path path) {
    return FileJobs.run("Fs.mkdir", new FileCall("mkdir", path), () -> Files.createDirectory(path));
  }

  /** Creates a directory and its missing parents. It may exist already. */
  public static Promise<Void> mkdirs(Path path) {
    FileCall call = new FileCall("mkdir", path);
    return FileJobs.run("Fs.mkdirs", call, () -> Entries.mkdirs(call));
  }

  /** Removes a file or a link, but not a directory. */
  public static Promise<Void> unlink(Path path) {
    FileCall call = new FileCall("unlink", path);
    return FileJobs.run("Fs.unlink", call, () -> Entries.unlink(call));
  }

  /** Removes an empty directory. */
  public static Promise<Void> rmdir(Path path) {
    FileCall call = new FileCall("rmdir", path);
    return FileJobs.run("Fs.rmdir", call, () -> Entries.rmdir(call));
  }

  /**
   * Removes a file, or a directory and all below it, if it exists: {@code rm -rf}. Links are
   * removed and never followed.
   *
   * @throws IllegalArgumentException if the path is empty, is a root, or ends in {@code .} or
   *     {@code ..}
   */
  public static Promise<Void> removeTree(Path path) {
    return remove(path, () -> {});
  }

  /** {@link #removeTree(Path)}, which the signal stops between two entries. */
  public static Promise<Void> removeTree(Path path, AbortSignal signal) {
    return remove(path, requireNonNull(signal, "signal must not be null")::throwIfAborted);
  }

  private static Promise<Void> remove(Path path, Runnable throwIfAborted) {
    FileCall call = new FileCall("rm", path);
    TreeRemoval.checkNamesAnEntry(path);
    return FileJobs.run("Fs.removeTree", call, () -> TreeRemoval.remove(path, throwIfAborted));
  }

  /** Renames atomically, replacing a file. Between file systems it fails with {@code EXDEV}. */
  public static Promise<Void> rename(Path path, Path destination) {
    return FileJobs.run(
        "Fs.rename",
        FileCall.between("rename", path, destination),
        () -> Files.move(path, destination, StandardCopyOption.ATOMIC_MOVE));
  }

  /** Copies a file's content and permissions, overwriting the destination. */
  public static Promise<Void> copyFile(Path path, Path destination) {
    return copyFile(path, destination, WriteOptions.defaults());
  }

  /** {@link #copyFile(Path, Path)}, which the signal stops. What was copied by then stays. */
  public static Promise<Void> copyFile(Path path, Path destination, AbortSignal signal) {
    return copyFile(path, destination, WriteOptions.defaults().signal(signal));
  }

  private static Promise<Void> copyFile(Path path, Path destination, WriteOptions options) {
    return FileJobs.awaitedByClose(
        FileJobs.openingBoth(
            "Fs.copyFile",
            FileCall.between("copyfile", path, destination),
            () -> FileCopy.copy(path, destination, options)));
  }

  /**
   * Copies a directory and all below it, with permissions, to a path that does not exist yet. Links
   * below it are copied as links. After a failure, what was copied stays.
   */
  public static Promise<Void> copyTree(Path directory, Path destination) {
    return copyTree(directory, destination, WriteOptions.defaults());
  }

  /** {@link #copyTree(Path, Path)}, which the signal stops. What was copied by then stays. */
  public static Promise<Void> copyTree(Path directory, Path destination, AbortSignal signal) {
    return copyTree(directory, destination, WriteOptions.defaults().signal(signal));
  }

  private static Promise<Void> copyTree(Path directory, Path destination, WriteOptions options) {
    return FileJobs.run(
        "Fs.copyTree",
        FileCall.between("cp", directory, destination),
        () -> new TreeCopy(directory, destination, options).run());
  }

  /** Cuts a file to this size, or fills it up with zeros. */
  public static Promise<Void> truncate(Path path, long size) {
    Ranges.checkAtLeast(0, "size", size);
    return withFile(path, file -> file.truncate(size), WRITE);
  }

  /** Creates a symbolic link. The target comes first, as in Node and {@code ln -s}. */
  public static Promise<Void> symlink(Path target, Path link) {
    return FileJobs.run(
        "Fs.symlink",
        FileCall.between("symlink", target, link),
        () -> Files.createSymbolicLink(link, target));
  }

  /** Gives a file another name: a hard link. The existing name comes first. */
  public static Promise<Void> link(Path existing, Path link) {
    return FileJobs.run(
        "Fs.link",
        FileCall.between("link", existing, link),
        () -> Files.createLink(link, existing));
  }

  /** What a symbolic link points to, as it is stored. */
  public static Promise<Path> readlink(Path link) {
    return FileJobs.get(
        "Fs.readlink", new FileCall("readlink", link), () -> Files.readSymbolicLink(link));
  }

  /** The absolute path of a file, with no links in it. */
  public static Promise<Path> realpath(Path path) {
    return FileJobs.get("Fs.realpath", new FileCall("realpath", path), () -> path.toRealPath());
  }

  /** Sets a file's permissions. On Windows, which has no such, it fails with {@code ENOTSUP}. */
  public static Promise<Void> chmod(Path path, Set<PosixFilePermission> permissions) {
    requireNonNull(permissions, "permissions must not be null");
    Set<PosixFilePermission> own = Set.copyOf(permissions);
    return FileJobs.run(
        "Fs.chmod", new FileCall("chmod", path), () -> Files.setPosixFilePermissions(path, own));
  }

  /**
   * Sets when a file was last read and last changed. A pipe or a device is {@code ENOTSUP}. A time
   * that cannot be stored is {@code EINVAL}, such as one before 1970 with a fraction of a second.
   */
  public static Promise<Void> utimes(Path path, Instant accessed, Instant modified) {
    requireNonNull(accessed, "accessed must not be null");
    requireNonNull(modified, "modified must not be null");
    FileCall call = new FileCall("utime", path);
    return FileJobs.run("Fs.utimes", call, () -> Entries.setTimes(call, accessed, modified));
  }

  /** Creates a directory that only its owner can use, in the JVM's temporary directory. */
  public static Promise<Path> createTempDirectory(String prefix) {
    return createTempDirectory(temporaryDirectory(), prefix);
  }

  /** Creates a directory that only its owner can use, with a new name that has this prefix. */
  public static Promise<Path> createTempDirectory(Path parent, String prefix) {
    requireNonNull(prefix, "prefix must not be null");
    return FileJobs.get(
        "Fs.createTempDirectory",
        new FileCall("mkdtemp", parent),
        () -> Files.createTempDirectory(parent, prefix));
  }

  /** Creates an empty file that only its owner can use, in the JVM's temporary directory. */
  public static Promise<Path> createTempFile(String prefix, String suffix) {
    return createTempFile(temporaryDirectory(), prefix, suffix);
  }

  /** Creates an empty file that only its owner can use, with a new name of this form. */
  public static Promise<Path> createTempFile(Path parent, String prefix, String suffix) {
    requireNonNull(prefix, "prefix must not be null");
    requireNonNull(suffix, "suffix must not be null");
    return FileJobs.get(
        "Fs.createTempFile",
        new FileCall("mkstemp", parent),
        () -> Files.createTempFile(parent, prefix, suffix));
  }

  private static <T> Promise<T> read(
      String caller,
      Path path,
      @Nullable AbortSignal signal,
      ThrowingFunction<ByteBuffer, T> decode) {
    return FileJobs.opening(
        Pools.current(caller),
        new FileCall("read", path),
        signal,
        stats -> decode.apply(FileReads.read(path, stats, signal)));
  }

  private static Promise<Void> write(
      String caller, Path path, ByteBuffer data, WriteOptions options) {
    ByteBuffer own = requireNonNull(data, "data must not be null").slice();
    return FileJobs.awaitedByClose(
            FileJobs.opening(
                Pools.current(caller),
                new FileCall("write", path),
                options.values.signal,
                stats -> {
                  FileWrites.write(path, own, options);
                  return path;
                }))
        .thenRun(() -> {});
  }

  private static Path temporaryDirectory() {
    return Path.of(System.getProperty("java.io.tmpdir"));
  }
}
