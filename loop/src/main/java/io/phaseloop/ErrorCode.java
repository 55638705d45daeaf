package io.phaseloop;

import io.netty.channel.unix.Errors.NativeIoException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.PortUnreachableException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.UnresolvedAddressException;
import java.nio.file.AccessDeniedException;
import java.nio.file.AtomicMoveNotSupportedException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.FileSystemLoopException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.NotLinkException;
import java.nio.file.ReadOnlyFileSystemException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Node's error codes, and how to tell them from the JDK's and Netty's exceptions. Most keep no
 * error number, only a class and the system's message, whose wording differs between C libraries,
 * between locales, and on Windows. Each code lists the GNU library's whole wording, by which its
 * translations are found.
 */
enum ErrorCode {
  EPERM(1, "operation not permitted", "required privilege is not held"),
  ENOENT(2, "no such file or directory", "cannot find the file", "cannot find the path"),
  ESRCH(3, "no such process"),
  EIO(5, "i/o error", "input/output error"),
  ENXIO(6, "no such device or address"),
  E2BIG(7, "argument list too long"),
  ENOEXEC(8, "exec format error"),
  EBADF(9, "bad file descriptor"),
  EAGAIN(11, "resource temporarily unavailable"),
  ENOMEM(12, "not enough memory", "cannot allocate memory"),
  EACCES(13, "permission denied", "access is denied"),
  EBUSY(
      16,
      "resource busy or locked",
      "device or resource busy",
      "resource busy",
      "being used by another process"),
  EEXIST(17, "file already exists", "file exists"),
  EXDEV(18, "cross-device link not permitted", "invalid cross-device link", "cross-device link"),
  ENOTDIR(20, "not a directory", "directory name is invalid"),
  EISDIR(21, "illegal operation on a directory", "is a directory"),
  EINVAL(22, "invalid argument"),
  ENFILE(23, "file table overflow", "too many open files in system"),
  EMFILE(24, "too many open files", "no file descriptors available"),
  ETXTBSY(26, "text file is busy", "text file busy"),
  EFBIG(27, "file too large"),
  ENOSPC(28, "no space left on device", "not enough space on the disk"),
  ESPIPE(29, "invalid seek", "illegal seek"),
  EROFS(30, "read-only file system"),
  EMLINK(31, "too many links"),
  EPIPE(32, "broken pipe", "pipe is being closed", "pipe has been ended"),
  ENAMETOOLONG(36, "name too long", "file name too long", "path too long"),
  ENOTEMPTY(39, "directory not empty", "directory is not empty"),
  ELOOP(
      40,
      "too many symbolic links encountered",
      "too many levels of symbolic links",
      "symbolic link loop",
      "cannot be resolved by the system"),
  EMSGSIZE(90, "message too long"),
  ENOTSUP(95, "operation not supported", "not supported"),
  EAFNOSUPPORT(
      97,
      "address family not supported",
      "address family not supported by protocol",
      "protocol family unavailable"),
  EADDRINUSE(98, "address already in use", "address in use"),
  EADDRNOTAVAIL(
      99, "address not available", "cannot assign requested address", "assign requested address"),
  ENETDOWN(100, "network is down"),
  ENETUNREACH(101, "network is unreachable", "network unreachable"),
  ECONNABORTED(103, "software caused connection abort", "connection was aborted"),
  ECONNRESET(104, "connection reset by peer", "connection reset", "forcibly closed"),
  ENOBUFS(105, "no buffer space available"),
  ENOTCONN(107, "socket is not connected", "transport endpoint is not connected"),
  ETIMEDOUT(110, "connection timed out", "operation timed out", "connect timed out"),
  ECONNREFUSED(111, "connection refused"),
  EHOSTUNREACH(113, "host is unreachable", "no route to host"),
  EDQUOT(122, "disk quota exceeded", "quota exceeded"),
  ECANCELED(125, "operation canceled"),
  EAI_AGAIN(3001, "temporary failure", "temporary failure in name resolution"),
  ENOTFOUND(3008, "name not found"),
  UNKNOWN(4094, "unknown error");

  /** Exception classes that stand for exactly one code. */
  private static final Map<Class<?>, ErrorCode> BY_CLASS =
      Map.ofEntries(
          Map.entry(NoSuchFileException.class, ENOENT),
          Map.entry(AccessDeniedException.class, EACCES),
          Map.entry(FileAlreadyExistsException.class, EEXIST),
          Map.entry(DirectoryNotEmptyException.class, ENOTEMPTY),
          Map.entry(NotDirectoryException.class, ENOTDIR),
          Map.entry(NotLinkException.class, EINVAL),
          Map.entry(FileSystemLoopException.class, ELOOP),
          Map.entry(AtomicMoveNotSupportedException.class, EXDEV),
          Map.entry(ReadOnlyFileSystemException.class, EROFS),
          Map.entry(UnsupportedOperationException.class, ENOTSUP),
          Map.entry(ClosedChannelException.class, EBADF),
          Map.entry(SocketTimeoutException.class, ETIMEDOUT),
          Map.entry(UnresolvedAddressException.class, ENOTFOUND));

  /**
   * Exception classes that stand for several codes, with the likeliest one. Used if the message is
   * not recognised.
   */
  private static final Map<Class<?>, ErrorCode> LIKELIEST =
      Map.of(
          FileNotFoundException.class, ENOENT,
          BindException.class, EADDRINUSE,
          ConnectException.class, ECONNREFUSED,
          PortUnreachableException.class, ECONNREFUSED,
          NoRouteToHostException.class, EHOSTUNREACH,
          UnknownHostException.class, ENOTFOUND);

  /** Whether the system's numbers are those of this table. */
  private static final boolean LINUX = "Linux".equals(System.getProperty("os.name"));

  private static final Map<String, ErrorCode> ENGLISH = english();

  /** Translated wordings in lower case. Null until they have been read. */
  private static volatile @Nullable Map<String, ErrorCode> translated;

  final int errno;
  final String description;

  @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
  private final List<String> otherWordings;

  ErrorCode(int number, String description, String... otherWordings) {
    this.errno = -number;
    this.description = description;
    this.otherWordings = List.of(otherWordings);
  }

  static ErrorCode named(String code) {
    for (ErrorCode each : values()) {
      if (each.name().equals(code)) {
        return each;
      }
    }
    return UNKNOWN;
  }

  static ErrorCode of(Throwable error) {
    ErrorCode code = byClass(BY_CLASS, error);
    if (code == UNKNOWN && LINUX && error instanceof NativeIoException numbered) {
      code = byNumber(numbered.expectedErr());
    }
    if (code == UNKNOWN) {
      code = byMessage(reasonOf(error));
    }
    return code == UNKNOWN ? byClass(LIKELIEST, error) : code;
  }

  /** The system's words, without the file's name where the JDK keeps the two apart. */
  static @Nullable String reasonOf(Throwable error) {
    // Netty adds the address to a failure to connect, and a Unix socket's path can be any text.
    Throwable cause = error.getCause();
    if (cause != null && error.getClass().getName().contains("AbstractChannel$Annotated")) {
      return cause.getMessage();
    }
    return error instanceof FileSystemException named ? named.getReason() : error.getMessage();
  }

  private static ErrorCode byNumber(int errno) {
    return Arrays.stream(values()).filter(code -> code.errno == errno).findAny().orElse(UNKNOWN);
  }

  private static ErrorCode byClass(Map<Class<?>, ErrorCode> table, Throwable error) {
    for (Class<?> type = error.getClass(); type != null; type = type.getSuperclass()) {
      ErrorCode code = table.get(type);
      if (code != null) {
        return code;
      }
    }
    return UNKNOWN;
  }

  /**
   * Finds a known wording in a message. A file's name may contain one too, but comes before the
   * reason, so the wording that ends last wins, and among those the longest.
   */
  private static ErrorCode byMessage(@Nullable String message) {
    String text = message == null ? "" : message.toLowerCase(Locale.ROOT);
    ErrorCode best = UNKNOWN;
    long bestRank = 0;
    for (Map<String, ErrorCode> wordings : List.of(ENGLISH, translated())) {
      for (Map.Entry<String, ErrorCode> wording : wordings.entrySet()) {
        long rank = rank(text, wording.getKey());
        if (rank > bestRank) {
          best = wording.getValue();
          bestRank = rank;
        }
      }
    }
    return best;
  }

  private static Map<String, ErrorCode> english() {
    Map<String, ErrorCode> wordings = new HashMap<>();
    for (ErrorCode code : values()) {
      wordings.put(code.description, code);
      code.otherWordings.forEach(wording -> wordings.put(wording, code));
    }
    return Map.copyOf(wordings);
  }

  /** BlockHound is told to allow this method, which reads a file once if the locale has one. */
  static Map<String, ErrorCode> translated() {
    Map<String, ErrorCode> known = translated;
    if (known != null) {
      return known;
    }
    Map<String, ErrorCode> found = new HashMap<>();
    try {
      LibcMessages.forEach(
          (english, local) -> {
            ErrorCode code = ENGLISH.get(english.toLowerCase(Locale.ROOT));
            if (code != null && code != UNKNOWN && !local.isBlank()) {
              found.putIfAbsent(local.toLowerCase(Locale.ROOT), code);
            }
          });
    } catch (IOException | RuntimeException unreadable) {
      return found; // The next error tries again.
    }
    translated = found;
    return found;
  }

  private static long rank(String text, String wording) {
    int at = text.lastIndexOf(wording);
    return at < 0 ? 0 : ((long) (at + wording.length()) << Integer.SIZE) + wording.length();
  }
}
