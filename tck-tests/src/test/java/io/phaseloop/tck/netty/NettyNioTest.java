package io.phaseloop.tck.netty;

import io.phaseloop.Transport;

class NettyNioTest extends NettySuite {
  NettyNioTest() {
    super(Transport.NIO);
  }
}
