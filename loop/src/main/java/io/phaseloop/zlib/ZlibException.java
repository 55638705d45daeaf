package io.phaseloop.zlib;

import io.phaseloop.CodedError;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Input that cannot be decompressed. The code is {@code Z_DATA_ERROR} if it is damaged or of
 * another format, {@code Z_BUF_ERROR} if it is cut short, {@code Z_NEED_DICT} if it needs a preset
 * dictionary, and {@code ERR_BUFFER_TOO_LARGE} if a one-shot call reaches its limit.
 */
public final class ZlibException extends IOException implements CodedError {
  private static final long serialVersionUID = 1L;

  private final String code;

  ZlibException(String code, @Nullable String message, @Nullable Throwable cause) {
    super(code + ": " + message, cause);
    this.code = code;
  }

  static ZlibException damaged(String message) {
    return new ZlibException("Z_DATA_ERROR", message, null);
  }

  static ZlibException cutShort() {
    return new ZlibException("Z_BUF_ERROR", "unexpected end of file", null);
  }

  static ZlibException tooLarge(int limit) {
    return new ZlibException(
        "ERR_BUFFER_TOO_LARGE",
        ("the output is larger than the limit of %d bytes. Raise ZlibOptions.maxOutputBytes, or"
                + " use a stream")
            .formatted(limit),
        null);
  }

  @Override
  public String code() {
    return code;
  }
}
