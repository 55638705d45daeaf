package io.phaseloop.tck.netty;

import io.phaseloop.Transport;

/** The suite on loops that are shared, and so flush each socket once per iteration. */
class NettySharedTest extends NettySuite {
  NettySharedTest() {
    super(Transport.NIO);
  }
}
