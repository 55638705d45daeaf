package io.phaseloop.http;

import io.phaseloop.CodedError;

/** Its message leaves the URL out, since that may hold a password or a token. */
final class InvalidUrlException extends IllegalArgumentException implements CodedError {
  private static final long serialVersionUID = 1L;

  InvalidUrlException(String reason) {
    super("ERR_INVALID_URL: the URL is refused, since " + reason);
  }

  @Override
  public String code() {
    return "ERR_INVALID_URL";
  }
}
