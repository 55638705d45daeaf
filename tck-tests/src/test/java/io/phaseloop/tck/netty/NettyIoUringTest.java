package io.phaseloop.tck.netty;

import io.phaseloop.Transport;
import org.junit.jupiter.api.condition.EnabledIf;

@EnabledIf("isAvailable")
class NettyIoUringTest extends NettySuite {
  NettyIoUringTest() {
    super(Transport.IO_URING);
  }

  static boolean isAvailable() {
    return Transport.IO_URING.isAvailable();
  }
}
