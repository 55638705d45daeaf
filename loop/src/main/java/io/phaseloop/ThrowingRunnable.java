package io.phaseloop;

/** An action that may throw a checked exception. */
@FunctionalInterface
public interface ThrowingRunnable {
  void run() throws Exception;
}
