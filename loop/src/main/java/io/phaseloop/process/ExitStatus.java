package io.phaseloop.process;

import org.jspecify.annotations.Nullable;

/**
 * How a child ended: with a code, or by a signal.
 *
 * <p>The JDK reports death by signal <i>n</i> as the code 128 + <i>n</i>, as a shell does. That is
 * given as a signal here if it is one that the {@link ChildProcess} sent, and otherwise as a code.
 *
 * @param code the exit code; the negative error number if the child could not start; null if a
 *     signal ended it
 * @param signal the signal that ended it, or null
 * @param timedOut whether it reached its time limit
 */
public record ExitStatus(@Nullable Integer code, @Nullable Signal signal, boolean timedOut) {
  /** Whether it exited with 0, in time. */
  public boolean isSuccess() {
    return code != null && code == 0 && !timedOut;
  }

  @Override
  public String toString() {
    return (signal == null ? "exit code " + code : signal) + (timedOut ? ", timed out" : "");
  }
}
