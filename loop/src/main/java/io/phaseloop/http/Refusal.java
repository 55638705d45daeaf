package io.phaseloop.http;

import io.phaseloop.SystemException;
import org.jspecify.annotations.Nullable;

/** A request that is answered with an error status, after which its connection closes. */
final class Refusal extends Exception {
  private static final long serialVersionUID = 1L;

  final int status;

  /** What the program is told. */
  final SystemException error;

  Refusal(int status, String code, String description, @Nullable Throwable cause) {
    super(description, cause, false, false);
    this.status = status;
    this.error = SystemException.of(code, description, "read", cause);
  }

  static Refusal invalid(int status, String description) {
    return new Refusal(status, "ERR_HTTP_INVALID_REQUEST", description, null);
  }

  static Refusal malformed(Throwable cause) {
    return new Refusal(400, "ERR_HTTP_INVALID_REQUEST", "the request is malformed", cause);
  }

  static Refusal tooLong(int limit) {
    String description = "the request's headers exceed the maxHeaderSize of " + limit + " bytes";
    return new Refusal(431, "HPE_HEADER_OVERFLOW", description, null);
  }

  static Refusal timeout() {
    return new Refusal(408, "ERR_HTTP_REQUEST_TIMEOUT", "the request did not arrive in time", null);
  }
}
