package io.phaseloop.net;

import static java.util.Objects.requireNonNull;

import io.netty.channel.socket.DuplexChannel;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.SystemException;
import io.phaseloop.ThrowingSupplier;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Handle;
import io.phaseloop.internal.handoff.LoopTask;
import io.phaseloop.internal.support.Engines;
import java.net.SocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One loop's part in a cluster, and its server's {@link ConnectionSource}. The cluster's thread
 * calls the package-private methods, which queue tasks for the member's loop; all else happens
 * there. Those tasks run in order, so no connection comes before the server, and none is overtaken
 * by the close.
 */
final class ClusterMember implements ConnectionSource {
  /** Whether the server was made. It is false if it, or the loop, closed first. */
  final CompletableFuture<Boolean> started = new CompletableFuture<>();

  /** Completes once the member has no connections, and will have none. */
  final CompletableFuture<@Nullable Void> finished = new CompletableFuture<>();

  private final Cluster cluster;
  private final Engine engine;
  private final SocketAddress address;
  private final Handle loopEnd;

  /** Cleared by the member's loop, and read by the cluster's. */
  private volatile boolean taking = true;

  private @Nullable Server server;
  private boolean closedByCluster;

  ClusterMember(Cluster cluster, Loop loop, SocketAddress address) {
    this.cluster = cluster;
    this.engine = Engines.of(loop);
    this.address = address;
    this.loopEnd =
        new Handle(engine) {
          @Override
          protected void abandon() {
            loopEnded();
          }
        };
  }

  void start(ThrowingSupplier<? extends Server> factory) {
    send(() -> make(factory), this::loopEnded);
  }

  /** The channel is served here, or goes back to the cluster. */
  void give(DuplexChannel channel) {
    Runnable giveBack = () -> cluster.dealAgain(channel);
    send(
        () -> {
          if (isOpen()) {
            requireNonNull(server).adopt(channel);
          } else {
            giveBack.run();
          }
        },
        giveBack);
  }

  void acceptFailed(SystemException error) {
    withServer(made -> made.acceptFailed(error));
  }

  void closeGracefully() {
    withServer(
        made -> {
          if (taking) {
            closedByCluster = true;
            Promise.attempt(made::close).whenSettled(none -> finish(null), this::finish);
          }
        });
  }

  void closeAllConnections() {
    withServer(Server::closeAllConnections);
  }

  /** Any thread. */
  @Override
  public boolean isOpen() {
    return taking && !engine.lifecycle().isClosing();
  }

  @Override
  public SocketAddress address() {
    return address;
  }

  /** There is nothing to set: a group's loops live until they are closed. */
  @Override
  public void setReferenced(boolean referenced) {}

  @Override
  public void close(Runnable freed) {
    leave();
    engine.callbacks().addClosing(freed);
  }

  private void make(ThrowingSupplier<? extends Server> factory) {
    if (!isOpen()) {
      loopEnded();
      return;
    }
    loopEnd.open();
    try {
      Server made = requireNonNull(factory.get(), "The cluster's factory returned null");
      made.listen(this);
      made.onClose(this::serverClosed);
      server = made;
      made.load().whenSettled(loaded -> started.complete(true), started::completeExceptionally);
    } catch (Throwable thrown) {
      started.completeExceptionally(thrown);
      finish(null);
    }
  }

  private void serverClosed() {
    if (!closedByCluster) {
      finish(null);
    }
  }

  private void finish(@Nullable Throwable error) {
    leave();
    loopEnd.release();
    started.complete(false);
    if (error == null) {
      finished.complete(null);
    } else {
      finished.completeExceptionally(error);
    }
  }

  /** Any thread. The loop closes its channels before it has ended. */
  @SuppressWarnings("FutureReturnValueIgnored") // A loop's end cannot fail.
  private void loopEnded() {
    leave();
    started.complete(false);
    engine.lifecycle().ended().thenRun(() -> finished.complete(null));
  }

  private void leave() {
    taking = false;
    cluster.memberLeft();
  }

  private void withServer(Consumer<Server> action) {
    engine.tryExecute(
        () -> {
          if (server != null) {
            action.accept(server);
          }
        });
  }

  /** Exactly one of the two runs: the task on the member's loop, or the other if that has ended. */
  private void send(Runnable task, Runnable otherwise) {
    LoopTask either =
        new LoopTask() {
          @Override
          public void run() {
            task.run();
          }

          @Override
          protected void abandon() {
            otherwise.run();
          }
        };
    if (!engine.tryExecute(either)) {
      otherwise.run();
    }
  }
}
