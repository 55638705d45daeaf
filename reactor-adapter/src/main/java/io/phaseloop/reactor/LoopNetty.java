package io.phaseloop.reactor;

import static java.util.Objects.requireNonNull;

import io.phaseloop.LoopGroup;
import io.phaseloop.reactor.internal.GlobalResources;
import io.phaseloop.reactor.internal.GroupResources;
import reactor.core.Disposable;
import reactor.netty.resources.LoopResources;

/**
 * Reactor Netty's servers and clients on loops. It needs Reactor Netty 1.3 or later, which this
 * library does not bring. Every method is thread-safe.
 */
@SuppressWarnings("exports") // Whoever calls this requires Reactor Netty already.
public final class LoopNetty {
  private LoopNetty() {}

  /**
   * What {@code runOn} takes, to be made once and shared. A server spreads its connections over the
   * loops. A client that connects from one of them stays on it. The transport is the loops',
   * whatever {@code preferNative} says. Disposing the result leaves the loops running.
   */
  public static LoopResources resources(LoopGroup loops) {
    return new GroupResources(requireNonNull(loops, "loops must not be null"), loops);
  }

  /**
   * Makes these loops the default for HTTP, TCP and UDP servers and clients that name none. What
   * runs on the former default goes on, and the default pools keep their settings.
   *
   * @return what undoes it, to be called before the loops close. Installs nest, and may be undone
   *     in any order. The last undo empties the default pools
   */
  public static Disposable install(LoopGroup loops) {
    LoopResources resources = resources(loops);
    return GlobalResources.install(resources, resources);
  }
}
