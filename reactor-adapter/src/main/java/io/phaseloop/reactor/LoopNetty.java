package io.phaseloop.reactor;

import static java.util.Objects.requireNonNull;

import io.phaseloop.LoopGroup;
import io.phaseloop.http.LoadShedding;
import io.phaseloop.internal.engine.NettyVersion;
import io.phaseloop.reactor.internal.GlobalResources;
import io.phaseloop.reactor.internal.GroupResources;
import io.phaseloop.reactor.internal.ServerShedding;
import io.phaseloop.reactor.internal.SharedResources;
import io.phaseloop.reactor.internal.StockGroups;
import reactor.core.Disposable;
import reactor.netty.http.server.HttpServer;
import reactor.netty.resources.LoopResources;

/**
 * Reactor Netty's servers and clients on loops. It needs Reactor Netty 1.3 or later, which this
 * library does not bring. Every method is thread-safe.
 *
 * <pre>{@code
 * LoopGroup loops = LoopGroup.start(4);
 * LoopResources resources = LoopNetty.resources(loops);
 *
 * DisposableServer server =
 *     HttpServer.create()
 *         .runOn(resources)
 *         .host("127.0.0.1")
 *         .handle((request, response) -> response.sendString(Mono.just("Hello")))
 *         .bindNow();
 * }</pre>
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
    return new GroupResources(requireNonNull(loops, "loops must not be null"));
  }

  /**
   * Returns the server, changed so that while a loop is overloaded, it answers the requests that
   * have waited too long with 503 and {@code Retry-After}, and calls no handler for them. The
   * server must run on loops; on other threads it sheds nothing, and logs a warning.
   */
  public static HttpServer shedLoad(HttpServer server, LoadShedding policy) {
    requireNonNull(server, "server must not be null");
    requireNonNull(policy, "policy must not be null");
    return ServerShedding.addTo(server, policy.maxDelay(), policy::isExempt);
  }

  /**
   * Puts the servers and clients that name no loops on daemon loops. As on stock, HTTP, TCP and UDP
   * have a group each, which starts at its first use. A default that you have set yourself stays,
   * and what runs on the former default goes on.
   *
   * @return what undoes it. Installs nest, and may be undone in any order. The last undo empties
   *     the default pools, and each group then closes with its last channel
   */
  public static Disposable install() {
    NettyVersion.require();
    return StockGroups.install(false).undo();
  }

  /**
   * Shares these loops among all HTTP, TCP and UDP servers and clients that name none, so none of
   * them may block to wait for another. What runs on the former default goes on, and the default
   * pools keep their settings. In every pool, each loop has idle connections of its own.
   *
   * @return what undoes it, to be called before the loops close. Installs nest, and may be undone
   *     in any order. The last undo empties the default pools
   */
  public static Disposable install(LoopGroup loops) {
    LoopResources resources = new SharedResources(resources(loops));
    return GlobalResources.install(
        new GlobalResources.Choice(resources, resources, resources, true));
  }
}
