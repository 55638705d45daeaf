package io.phaseloop.fs;

import io.phaseloop.CodedError;

/** Checks positions and sizes. */
final class Ranges {
  private Ranges() {}

  static void checkAtLeast(long least, String name, long value) {
    if (value < least) {
      throw new OutOfRangeException(name + " must be at least " + least + ", not " + value);
    }
  }

  private static final class OutOfRangeException extends IllegalArgumentException
      implements CodedError {
    private static final long serialVersionUID = 1L;

    OutOfRangeException(String message) {
      super(message);
    }

    @Override
    public String code() {
      return "ERR_OUT_OF_RANGE";
    }
  }
}
