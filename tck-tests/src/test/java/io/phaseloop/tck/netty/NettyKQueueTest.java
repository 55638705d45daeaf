package io.phaseloop.tck.netty;

import io.phaseloop.Transport;
import org.junit.jupiter.api.condition.EnabledIf;

@EnabledIf("isAvailable")
class NettyKQueueTest extends NettySuite {
  NettyKQueueTest() {
    super(Transport.KQUEUE);
  }

  static boolean isAvailable() {
    return Transport.KQUEUE.isAvailable();
  }
}
