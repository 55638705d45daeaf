package io.phaseloop.internal.support;

import static java.util.Objects.requireNonNull;

import io.phaseloop.Loop;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.netty.NettyLoop;

/**
 * The one way from a {@link Loop} to its engine and back, for all code outside the root package.
 * The engine lies below {@code Loop} and cannot name it, and {@code Loop} must not show users its
 * engine, so each way needs a cast.
 */
public final class Engines {
  private Engines() {}

  public static Engine of(Loop loop) {
    return NettyLoop.engineOf(requireNonNull(loop, "loop must not be null").asNetty());
  }

  public static Loop loopOf(Engine engine) {
    return (Loop) engine.front();
  }
}
