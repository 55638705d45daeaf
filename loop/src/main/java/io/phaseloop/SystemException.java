package io.phaseloop;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.file.DirectoryIteratorException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A failed operation on a file, a socket or a process: Node's system error. The message reads like
 * {@code ENOENT: no such file or directory, open 'notes.txt'}, and the cause is the JDK's or
 * Netty's own exception, if there was one.
 */
public final class SystemException extends IOException implements CodedError {
  private static final long serialVersionUID = 1L;

  private final String code;
  private final String description;
  private final String operation;
  private final @Nullable String path;
  private final @Nullable String destination;
  private final @Nullable SocketAddress address;

  private SystemException(
      String code,
      String description,
      String operation,
      @Nullable String path,
      @Nullable String destination,
      @Nullable SocketAddress address,
      @Nullable Throwable cause) {
    super(null, cause);
    this.code = requireNonNull(code, "code must not be null");
    this.description = requireNonNull(description, "description must not be null");
    this.operation = requireNonNull(operation, "operation must not be null");
    this.path = path;
    this.destination = destination;
    this.address = address;
  }

  /**
   * Gives an exception of the JDK or Netty its code, or {@code UNKNOWN} with its own message. A
   * {@code SystemException} is returned as it is.
   */
  public static SystemException from(Throwable cause, String operation) {
    requireNonNull(cause, "cause must not be null");
    requireNonNull(operation, "operation must not be null");
    if (cause instanceof SystemException coded) {
      return coded;
    }
    if ((cause instanceof UncheckedIOException || cause instanceof DirectoryIteratorException)
        && cause.getCause() != null) {
      return from(cause.getCause(), operation);
    }
    ErrorCode code = ErrorCode.of(cause);
    String reason = code == ErrorCode.UNKNOWN ? ErrorCode.reasonOf(cause) : null;
    return of(code.name(), reason == null ? code.description : reason, operation, cause);
  }

  /** An error with one of the system's codes, such as {@code EPIPE}, and its usual description. */
  public static SystemException of(String code, String operation) {
    return of(code, operation, null);
  }

  /** Like {@link #of(String, String)}, with a cause. */
  public static SystemException of(String code, String operation, @Nullable Throwable cause) {
    return of(code, ErrorCode.named(code).description, operation, cause);
  }

  /** An error with any code and description. */
  public static SystemException of(
      String code, String description, String operation, @Nullable Throwable cause) {
    return new SystemException(code, description, operation, null, null, null, cause);
  }

  /** The same error, naming a file or a program by its {@code toString()}. */
  public SystemException withPath(Object path) {
    requireNonNull(path, "path must not be null");
    return copy(path.toString(), destination, address);
  }

  /** The same error, naming the second file of a rename, a copy or a link. */
  public SystemException withDestination(Object destination) {
    requireNonNull(destination, "destination must not be null");
    return copy(path, destination.toString(), address);
  }

  /** The same error, naming an address, if that is known. */
  public SystemException withAddress(@Nullable SocketAddress address) {
    return copy(path, destination, address);
  }

  private SystemException copy(
      @Nullable String path, @Nullable String destination, @Nullable SocketAddress address) {
    SystemException copy =
        new SystemException(code, description, operation, path, destination, address, getCause());
    for (Throwable suppressed : getSuppressed()) {
      copy.addSuppressed(suppressed);
    }
    return copy;
  }

  @Override
  public String code() {
    return code;
  }

  /** The negative number that Node gives the code on Linux, whatever the platform. */
  public int errno() {
    return ErrorCode.named(code).errno;
  }

  /** What was being done, such as {@code open} or {@code connect}: Node's {@code syscall}. */
  public String operation() {
    return operation;
  }

  /** The file or program, as the caller gave it. */
  public Optional<String> path() {
    return Optional.ofNullable(path);
  }

  /** The second file of a rename, a copy or a link. */
  public Optional<String> destination() {
    return Optional.ofNullable(destination);
  }

  /** The address that was being listened on, connected to or talked to. */
  public Optional<SocketAddress> address() {
    return Optional.ofNullable(address);
  }

  @Override
  public String getMessage() {
    return "%s: %s, %s%s%s%s"
        .formatted(
            code,
            description,
            operation,
            path == null ? "" : " '" + path + "'",
            destination == null ? "" : " -> '" + destination + "'",
            address == null ? "" : " " + text(address));
  }

  private static String text(SocketAddress address) {
    if (address instanceof InetSocketAddress inet) {
      String host = inet.getHostString();
      return (host.contains(":") ? "[" + host + "]" : host) + ":" + inet.getPort();
    }
    return address.toString();
  }
}
