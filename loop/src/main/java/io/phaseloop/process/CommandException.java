package io.phaseloop.process;

import io.phaseloop.CodedError;

/**
 * A command ran and did not succeed. The code is {@code ERR_CHILD_PROCESS_FAILED} for an exit code
 * other than 0 or a signal, {@code ETIMEDOUT} at the time limit, and {@code
 * ERR_CHILD_PROCESS_STDIO_MAXBUFFER} at the output limit. The message names the program and leaves
 * out its arguments, which may be secret.
 */
public final class CommandException extends Exception implements CodedError {
  private static final long serialVersionUID = 1L;

  private final String code;
  private final transient CommandResult result;

  CommandException(String code, String message, CommandResult result) {
    super(code + ": " + message);
    this.code = code;
    this.result = result;
  }

  @Override
  public String code() {
    return code;
  }

  /** How the child ended, and its output up to then or up to the limit. */
  public CommandResult result() {
    return result;
  }
}
