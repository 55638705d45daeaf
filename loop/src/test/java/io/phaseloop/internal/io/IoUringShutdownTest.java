package io.phaseloop.internal.io;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.phaseloop.Loop;
import io.phaseloop.Transport;
import io.phaseloop.testing.ChildJvm;
import io.phaseloop.testing.Loopback;
import org.junit.jupiter.api.Test;

class IoUringShutdownTest {
  /** A write to freed memory comes once in some hundred closes, and soon aborts the process. */
  @Test
  void closingManyLoopsLeavesNativeMemoryIntact() throws Exception {
    assumeTrue(Transport.IO_URING.isAvailable());

    ChildJvm child = ChildJvm.run(ClosesLoops.class);

    assertThat(child.status()).as(child.output()).isZero();
  }

  public static final class ClosesLoops {
    private ClosesLoops() {}

    public static void main(String[] arguments) throws InterruptedException {
      for (int i = 0; i < 3000; i++) {
        try (Loop loop = Loopback.start(Transport.IO_URING)) {
          Loopback.listen(loop, connection -> {}).sync();
        }
      }
    }
  }
}
