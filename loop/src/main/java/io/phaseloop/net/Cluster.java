package io.phaseloop.net;

import static java.util.Objects.requireNonNull;

import io.netty.channel.socket.DuplexChannel;
import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.Promise;
import io.phaseloop.SystemException;
import io.phaseloop.ThrowingSupplier;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.support.Engines;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One TCP port, served from every loop of a group: Node's {@code cluster}, with threads in place of
 * processes. Thread-safe.
 *
 * <pre>{@code
 * try (LoopGroup loops = Loop.builder().startGroup("web", 2)) {
 *   Cluster cluster = Cluster.listen(loops, 0, "127.0.0.1", ClusterExample::greeter).join();
 *   for (int i = 0; i < 3; i++) {
 *     try (Socket client = new Socket("127.0.0.1", cluster.address().getPort())) {
 *       System.out.println(new String(client.getInputStream().readAllBytes(), UTF_8));
 *     }
 *   }
 *   cluster.close().join();
 * }
 * }</pre>
 *
 * <p>Like Node's primary process, a thread of the cluster's own accepts, and deals the connections
 * to the loops in turn. A connection then stays on its loop. A loop that closes, or whose server
 * does, gets no more; when the last has, the cluster closes. It never closes the group's loops.
 *
 * <p>On a loop, wait for its futures with {@link Promise#from}. Joining one there throws.
 */
@SuppressWarnings(
    "FutureReturnValueIgnored") // Each outcome is passed on to a future of the user's.
public final class Cluster {
  private final Loop primary;
  private final Engine engine;
  private final CompletableFuture<Cluster> listening = new CompletableFuture<>();
  private final CompletableFuture<@Nullable Void> closed = new CompletableFuture<>();

  /** Written before {@link #listening} completes. */
  private InetSocketAddress address;

  // These belong to the primary loop.
  private final List<ClusterMember> members = new ArrayList<>();
  private @Nullable Server front;
  private @Nullable Promise<Void> opened;
  private int turn;
  private boolean stopping;

  private Cluster(LoopGroup loops, InetSocketAddress address) {
    Loop first = loops.loops().get(0);
    this.address = address;
    primary = Loop.builder().transport(first.transport()).start(first.name() + "-cluster");
    engine = Engines.of(primary);
  }

  /** Listens on a port of every interface, over IPv4 and IPv6. Port 0 is any free port. */
  public static CompletableFuture<Cluster> listen(
      LoopGroup loops, int port, ThrowingSupplier<? extends Server> factory) {
    return listen(loops, new InetSocketAddress(Addresses.checkPort(port)), factory);
  }

  /** Listens on a port of an IP address, or of the first address of a name. */
  public static CompletableFuture<Cluster> listen(
      LoopGroup loops, int port, String host, ThrowingSupplier<? extends Server> factory) {
    return listen(loops, Addresses.of(host, port), factory);
  }

  /**
   * Listens on an address, and calls the factory once on each open loop for a server that is not
   * listening. The future completes when all are serving. If the address cannot be had or a factory
   * throws, it fails with that error once everything is closed again. Cancelling it closes too.
   */
  public static CompletableFuture<Cluster> listen(
      LoopGroup loops, InetSocketAddress address, ThrowingSupplier<? extends Server> factory) {
    requireNonNull(loops, "loops must not be null");
    requireNonNull(address, "address must not be null");
    requireNonNull(factory, "factory must not be null");
    Cluster cluster = new Cluster(loops, address);
    cluster.engine.execute(() -> cluster.open(loops, factory));
    CompletableFuture<Cluster> outcome = forCaller(cluster.listening);
    outcome.whenComplete(
        (same, error) -> {
          if (error != null) {
            cluster.engine.tryExecute(cluster::abort);
          }
        });
    return outcome;
  }

  /** The address, with its actual port. */
  public InetSocketAddress address() {
    return address;
  }

  /**
   * Stops listening, and closes each loop's server as its own {@code close} does. The future
   * completes once the last connection has ended and the address is free. It may be called again.
   */
  public CompletableFuture<@Nullable Void> close() {
    engine.tryExecute(this::stop);
    return forCaller(closed);
  }

  /** Destroys every open connection of every loop, as after a {@link #close()} that takes long. */
  public void closeAllConnections() {
    // This goes through the primary loop, so that it comes after the connections that it has dealt.
    engine.tryExecute(() -> members.forEach(ClusterMember::closeAllConnections));
  }

  @Override
  public String toString() {
    return "Cluster[" + address + "]";
  }

  /** Takes back a channel from a member that has left. Any thread. */
  void dealAgain(DuplexChannel channel) {
    if (!engine.tryExecute(() -> deal(channel))) {
      channel.unsafe().closeForcibly();
    }
  }

  /** Any thread. */
  void memberLeft() {
    engine.tryExecute(
        () -> {
          if (members.stream().noneMatch(ClusterMember::isOpen)) {
            stop();
          }
        });
  }

  private void open(LoopGroup loops, ThrowingSupplier<? extends Server> factory) {
    front = Net.createServer().handOver(this::deal);
    front.onError(this::acceptFailed);
    opened =
        front
            .listen(address)
            .thenCompose(
                bound -> {
                  // No poll comes between the bind and this, so no connection precedes the members.
                  address = bound;
                  loops.loops().forEach(loop -> members.add(new ClusterMember(this, loop, bound)));
                  members.forEach(member -> member.start(factory));
                  return Promise.all(members.stream().map(m -> Promise.from(m.started)).toList());
                })
            .thenAccept(
                made -> {
                  if (!made.contains(true)) {
                    throw new IllegalStateException("Every loop of " + loops + " is closed");
                  }
                })
            .whenSettled(
                none -> listening.complete(this),
                error -> {
                  abort();
                  closed.whenComplete((none, later) -> listening.completeExceptionally(error));
                });
  }

  private void deal(DuplexChannel channel) {
    ClusterMember member = stopping ? null : nextMember();
    if (member == null) {
      channel.unsafe().closeForcibly();
    } else {
      member.give(channel);
    }
  }

  private @Nullable ClusterMember nextMember() {
    for (int tried = 0; tried < members.size(); tried++) {
      ClusterMember member = members.get(turn);
      turn = (turn + 1) % members.size();
      if (member.isOpen()) {
        return member;
      }
    }
    return null;
  }

  private void acceptFailed(SystemException error) {
    members.stream()
        .filter(ClusterMember::isOpen)
        .findFirst()
        .ifPresent(member -> member.acceptFailed(error));
  }

  private void abort() {
    stop();
    members.forEach(ClusterMember::closeAllConnections);
  }

  private void stop() {
    if (stopping) {
      return;
    }
    stopping = true;
    // Closing the server fails only if it never began to listen.
    Promise<Void> freed = requireNonNull(front).close().catchCompose(error -> Promise.resolve());
    members.forEach(ClusterMember::closeGracefully);
    CompletableFuture<?>[] finished =
        members.stream().map(member -> member.finished).toArray(CompletableFuture<?>[]::new);
    // A failed start also leads here. The primary loop must report that failure before it ends.
    Promise.all(List.of(freed, requireNonNull(opened)))
        .thenCompose(none -> Promise.from(CompletableFuture.allOf(finished)))
        .whenSettled(none -> end(null), this::end);
  }

  private void end(@Nullable Throwable error) {
    primary.close();
    engine
        .lifecycle()
        .ended()
        .thenRun(
            () -> {
              if (error == null) {
                closed.complete(null);
              } else {
                closed.completeExceptionally(error);
              }
            });
  }

  /** A future of the caller's own. On a loop, it is one that refuses to block that loop. */
  private static <T extends @Nullable Object> CompletableFuture<T> forCaller(
      CompletableFuture<T> shared) {
    return Engine.current() == null ? shared.copy() : Promise.from(shared).toCompletableFuture();
  }
}
