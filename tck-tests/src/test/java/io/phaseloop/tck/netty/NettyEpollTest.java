package io.phaseloop.tck.netty;

import io.phaseloop.Transport;
import org.junit.jupiter.api.condition.EnabledIf;

@EnabledIf("isAvailable")
class NettyEpollTest extends NettySuite {
  NettyEpollTest() {
    super(Transport.EPOLL);
  }

  static boolean isAvailable() {
    return Transport.EPOLL.isAvailable();
  }
}
