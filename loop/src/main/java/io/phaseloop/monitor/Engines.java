package io.phaseloop.monitor;

import static java.util.Objects.requireNonNull;

import io.phaseloop.Loop;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.netty.NettyLoop;

/** Finds the engine behind a loop. */
final class Engines {
  private Engines() {}

  static Engine of(Loop loop) {
    return NettyLoop.engineOf(requireNonNull(loop, "loop must not be null").asNetty());
  }
}
