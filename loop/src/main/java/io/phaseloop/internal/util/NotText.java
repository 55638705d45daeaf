package io.phaseloop.internal.util;

import java.nio.charset.Charset;

/** The error for bytes that are not text, which files and text streams share. */
public final class NotText {
  public static final String CODE = "ERR_ENCODING_INVALID_ENCODED_DATA";

  private NotText() {}

  public static String describe(byte first, long offset, Charset charset) {
    return ("byte 0x%02X at offset %d is not %s text. Give the charset that the text was saved in,"
            + " such as UTF-16 or windows-1252, or pass CodingErrorAction.REPLACE")
        .formatted(first, offset, charset.name());
  }
}
