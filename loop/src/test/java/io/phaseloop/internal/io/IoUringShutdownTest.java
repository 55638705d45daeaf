package io.phaseloop.internal.io;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.netty.channel.IoEvent;
import io.netty.channel.IoRegistration;
import io.netty.channel.unix.FileDescriptor;
import io.netty.channel.uring.IoUringIoHandle;
import io.netty.channel.uring.IoUringIoOps;
import io.phaseloop.Loop;
import io.phaseloop.Transport;
import io.phaseloop.testing.ChildJvm;
import io.phaseloop.testing.Loopback;
import io.phaseloop.testing.Loops;
import org.junit.jupiter.api.Test;

class IoUringShutdownTest {
  /** A write to freed memory comes once in some hundred closes, and soon aborts the process. */
  @Test
  void closingManyLoopsLeavesNativeMemoryIntact() throws Exception {
    assumeTrue(Transport.IO_URING.isAvailable());

    ChildJvm child = ChildJvm.run(ClosesLoops.class);

    assertThat(child.status()).as(child.output()).isZero();
  }

  @Test
  void anOperationThatOutlivesItsCloseDoesNotHangTheLoop() throws Exception {
    assumeTrue(Transport.IO_URING.isAvailable());
    FileDescriptor[] pipe = FileDescriptor.pipe();
    Stubborn handle = new Stubborn();
    Loop loop = Loop.builder().transport(Transport.IO_URING).daemon(true).start("stubborn");
    try {
      IoRegistration registration = loop.asNetty().register(handle).get();
      Loops.tell(loop, () -> registration.submit(awaitInput(pipe[0])));

      loop.asNetty().shutdownGracefully(0, 0, SECONDS).get(30, SECONDS);

      assertThat(handle.closed).isTrue();
    } finally {
      pipe[0].close();
      pipe[1].close();
    }
  }

  /** {@code IORING_OP_POLL_ADD} with {@code POLLIN}. */
  private static IoUringIoOps awaitInput(FileDescriptor file) {
    short none = 0;
    return new IoUringIoOps(
        (byte) 6, (byte) 0, none, file.intValue(), 0, 0, 0, 1, 0L, none, none, 0, 0);
  }

  @SuppressWarnings("try") // The interface's close() may throw anything.
  private static final class Stubborn implements IoUringIoHandle {
    volatile boolean closed;

    @Override
    public void handle(IoRegistration registration, IoEvent event) {}

    @Override
    public void close() {
      closed = true;
    }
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
