package io.phaseloop;

/** An exception that carries the code that Node gives the same error. */
public interface CodedError {
  /** The code, such as {@code ENOENT} or {@code ABORT_ERR}. */
  String code();
}
