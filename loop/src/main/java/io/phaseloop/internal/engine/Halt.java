package io.phaseloop.internal.engine;

/**
 * Unwinds the engine after an error that ends the loop. It is thrown only between callbacks, so it
 * never passes through users' code.
 */
final class Halt extends Error {
  private static final long serialVersionUID = 1L;

  Halt() {
    super(null, null, false, false);
  }
}
