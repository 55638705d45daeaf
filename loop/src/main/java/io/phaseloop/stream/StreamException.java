package io.phaseloop.stream;

import io.phaseloop.CodedError;
import io.phaseloop.internal.util.Throwables;
import org.jspecify.annotations.Nullable;

/** A failure of a stream itself, as opposed to one of the file, socket or code behind it. */
public final class StreamException extends RuntimeException implements CodedError {
  private static final long serialVersionUID = 1L;

  private final String code;

  StreamException(String code, String message) {
    this(code, message, null);
  }

  StreamException(String code, String message, @Nullable Throwable cause) {
    super(code + ": " + message, cause);
    this.code = code;
  }

  static StreamException prematureClose() {
    return new StreamException(
        "ERR_STREAM_PREMATURE_CLOSE", "the stream was closed before all of its data had passed");
  }

  /** Attaches a further error to the first, unless it only says that some stream has closed. */
  static void attach(Throwable first, Throwable further) {
    if (!(further instanceof StreamException own && own.isPrematureClose())) {
      Throwables.suppress(first, further);
    }
  }

  boolean isPrematureClose() {
    return code().equals("ERR_STREAM_PREMATURE_CLOSE");
  }

  static StreamException destroyed(String operation, @Nullable Throwable cause) {
    return new StreamException(
        "ERR_STREAM_DESTROYED", "cannot " + operation + ", since the stream is destroyed", cause);
  }

  static StreamException multipleCallback(String step) {
    return new StreamException(
        "ERR_MULTIPLE_CALLBACK", "the callback of " + step + " was called more than once");
  }

  @Override
  public String code() {
    return code;
  }
}
