package io.phaseloop.internal.support;

import static java.util.Objects.requireNonNull;

import io.phaseloop.CodedError;
import java.time.Duration;

/** Refuses sizes, counts and times that are too small, with {@code ERR_OUT_OF_RANGE}. */
public final class Ranges {
  private Ranges() {}

  public static void checkAtLeast(long least, String name, long value) {
    if (value < least) {
      throw new OutOfRangeException(name + " must be at least " + least + ", not " + value);
    }
  }

  public static void checkNotNegative(String name, long value) {
    if (value < 0) {
      throw new OutOfRangeException(name + " must not be negative, but is " + value);
    }
  }

  public static void checkNotNegative(String name, Duration time) {
    if (notNull(name, time).isNegative()) {
      throw new OutOfRangeException(name + " must not be negative, but is " + time);
    }
  }

  private static Duration notNull(String name, Duration time) {
    return requireNonNull(time, () -> name + " must not be null");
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
