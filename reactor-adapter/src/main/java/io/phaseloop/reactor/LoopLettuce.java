package io.phaseloop.reactor;

import static java.util.Objects.requireNonNull;

import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.resource.ClientResources;
import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.NettyVersion;
import io.phaseloop.reactor.internal.ByLoop;
import io.phaseloop.reactor.internal.LettuceLoops;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import reactor.core.Disposable;
import reactor.core.Disposables;

/**
 * The Redis client Lettuce on loops. It needs Lettuce 6.8 or later, which this library does not
 * bring. Every method is thread-safe.
 */
@SuppressWarnings("exports") // Whoever calls this requires Lettuce already.
public final class LoopLettuce {
  private LoopLettuce() {}

  /**
   * What {@code RedisClient.create} takes, with daemon loops in place of Lettuce's I/O threads and
   * others in place of its event threads. Shutting the resources down ends both groups.
   */
  public static ClientResources resources() {
    return resources(ClientResources.builder());
  }

  /**
   * Like {@link #resources()}, with the builder's settings, which include the sizes of the groups.
   * A group or a thread factory that you gave it stays. The builder is not to be used again.
   */
  public static ClientResources resources(ClientResources.Builder builder) {
    NettyVersion.require();
    LettuceLoops.applyTo(requireNonNull(builder, "builder must not be null"), null);
    return builder.build();
  }

  /**
   * Resources whose connections are on these loops, which must then never wait for a reply. A
   * connection that one of them opens goes to a spare loop, because {@code connect()} blocks.
   * Shutting the resources down leaves the given loops running.
   *
   * @throws IllegalArgumentException if the loops have another transport than Lettuce's channels
   */
  public static ClientResources resources(LoopGroup loops) {
    requireNonNull(loops, "loops must not be null");
    if (!LettuceLoops.canRunOn(loops)) {
      throw new IllegalArgumentException(
          "Lettuce uses %s, but %s uses %s. Start the loops with Lettuce's transport"
              .formatted(LettuceLoops.transport(), loops, loops.loops().get(0).transport()));
    }
    ClientResources.Builder builder = ClientResources.builder();
    LettuceLoops.applyTo(builder, loops);
    return builder.build();
  }

  /**
   * Opens a connection on each loop, where it stays when it reconnects. Commands from different
   * loops then have no order among them. If one connection fails to open, the others are closed.
   *
   * @param connect makes a client with the resources that it is given, and connects it
   * @throws IllegalStateException on a loop, since this waits for the connections
   * @throws IllegalArgumentException if the loops have another transport than Lettuce's channels
   */
  public static <T extends StatefulConnection<?, ?>> PerLoop<T> connectPerLoop(
      LoopGroup loops, Function<ClientResources, T> connect) {
    requireNonNull(connect, "connect must not be null");
    if (Engine.current() != null) {
      throw new IllegalStateException(
          "connectPerLoop waits for its connections, so it must not be called on the loop "
              + Thread.currentThread().getName());
    }
    List<ClientResources> resources = new ArrayList<>(List.of(resources(loops)));
    List<T> connections = new ArrayList<>();
    Disposable closer = Disposables.composite(() -> close(connections, resources));
    try {
      for (Loop loop : loops.loops()) {
        ClientResources pinned = LettuceLoops.pinned(resources.get(0), loop);
        resources.add(pinned);
        connections.add(requireNonNull(connect.apply(pinned), "connect returned null"));
      }
    } catch (RuntimeException | Error e) {
      closer.dispose();
      throw e;
    }
    return new PerLoop<>(new ByLoop<>(loops.loops(), connections), closer::dispose);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A loop cannot wait for them.
  private static void close(
      List<? extends StatefulConnection<?, ?>> connections, List<ClientResources> resources) {
    CompletableFuture<Void> closed =
        CompletableFuture.allOf(
            connections.stream()
                .map(StatefulConnection::closeAsync)
                .toArray(CompletableFuture<?>[]::new));
    if (Engine.current() == null) {
      closed.exceptionally(loopsClosedFirst -> null).join();
      resources.forEach(each -> each.shutdown().awaitUninterruptibly());
    } else {
      closed.whenCompleteAsync((none, e) -> resources.forEach(ClientResources::shutdown));
    }
  }
}
