package io.phaseloop.internal.util;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class FailureBackoffTest {
  private final FailureBackoff backoff = new FailureBackoff(4);

  @Test
  void skipsDoubleUpToTheLimitAndASuccessEndsThem() {
    assertThat(Stream.of(false, false, false, false, true, false).map(this::skipsAfter))
        .containsExactly(1, 2, 4, 4, 0, 1);
  }

  private int skipsAfter(boolean succeeded) {
    backoff.note(succeeded);
    int skips = 0;
    while (backoff.skips()) {
      skips++;
    }
    return skips;
  }
}
