package io.phaseloop.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.phaseloop.CodedError;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.SystemException;
import io.phaseloop.ThrowingSupplier;
import java.util.Random;

final class Fixtures {
  private Fixtures() {}

  static <T> T await(ThrowingSupplier<Promise<T>> operation) {
    return Loop.runAndGet(loop -> operation.get());
  }

  static <T> SystemException failure(ThrowingSupplier<Promise<T>> operation) {
    Throwable thrown = catchThrowable(() -> await(operation));
    assertThat(thrown).hasCauseInstanceOf(SystemException.class);
    return (SystemException) thrown.getCause();
  }

  static String code(Throwable error) {
    return ((CodedError) error).code();
  }

  static byte[] random(int size) {
    byte[] bytes = new byte[size];
    new Random(size).nextBytes(bytes);
    return bytes;
  }
}
