package io.phaseloop.reactor.internal;

import io.netty.channel.EventLoopGroup;
import io.netty.util.concurrent.Future;
import io.phaseloop.LoopGroup;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.FutureMono;
import reactor.netty.resources.LoopResources;

/**
 * One protocol's loops, with a group wherever Reactor Netty's own resources have one. Disposing
 * them closes the loops unless someone {@linkplain #hold holds} them, and a later use starts new
 * ones. Thread-safe.
 */
public final class OwnedResources implements LoopResources {
  private final Groups usual;

  /** For callers whose {@code preferNative} is not the default. */
  private final Groups other;

  /** Guarded by this. */
  private int holds;

  /** With fewer than one acceptor, the workers accept. */
  OwnedResources(String role, int workers, int acceptors) {
    usual = new Groups(role, workers, acceptors, DEFAULT_NATIVE);
    other =
        new Groups(
            role + (DEFAULT_NATIVE ? "-nio" : "-native"), workers, acceptors, !DEFAULT_NATIVE);
  }

  public LazyGroup workers() {
    return usual.workers;
  }

  /** Keeps the loops running until the result is disposed. */
  public synchronized Disposable hold() {
    holds++;
    return Disposables.composite(this::release);
  }

  public synchronized boolean isHeld() {
    return holds > 0;
  }

  @Override
  public EventLoopGroup onServer(boolean useNative) {
    LoopGroup workers = groups(useNative).workers.get();
    RouteHook.installWhileOpen(workers);
    return workers.asNetty();
  }

  @Override
  public EventLoopGroup onServerSelect(boolean useNative) {
    return groups(useNative).acceptors.get().asNetty();
  }

  @Override
  public EventLoopGroup onClient(boolean useNative) {
    return groups(useNative).clients();
  }

  @Override
  public Mono<Void> disposeLater(Duration quietPeriod, Duration timeout) {
    return Flux.defer(() -> Flux.fromIterable(shutDown(quietPeriod, timeout)))
        .flatMap(loops -> FutureMono.from(termination(loops)))
        .then()
        .timeout(timeout, Mono.empty());
  }

  @Override
  public String toString() {
    return usual.workers.toString();
  }

  /** Begins to close the loops unless they are held, and returns those that are closing. */
  public synchronized List<LoopGroup> shutDown(Duration quietPeriod, Duration timeout) {
    return isHeld()
        ? List.of()
        : Stream.of(usual.acceptors, usual.workers, other.acceptors, other.workers)
            .flatMap(group -> group.shutDown(quietPeriod, timeout).stream())
            .toList();
  }

  @SuppressWarnings("unchecked") // It never has a value.
  private static Future<Void> termination(LoopGroup loops) {
    return (Future<Void>) loops.asNetty().terminationFuture();
  }

  private synchronized void release() {
    holds--;
  }

  private Groups groups(boolean useNative) {
    return useNative == DEFAULT_NATIVE || !LoopResources.hasNativeSupport() ? usual : other;
  }

  private static final class Groups {
    final LazyGroup workers;
    final LazyGroup acceptors;
    private volatile @Nullable GroupResources view;

    Groups(String role, int workerCount, int acceptorCount, boolean useNative) {
      workers = new LazyGroup(role, workerCount, useNative);
      acceptors =
          acceptorCount < 1 ? workers : new LazyGroup(role + "-select", acceptorCount, useNative);
    }

    EventLoopGroup clients() {
      GroupResources known = view;
      return (known == null || known.isDisposed() ? renew() : known).onClient(true);
    }

    private synchronized GroupResources renew() {
      GroupResources known = view;
      if (known == null || known.isDisposed()) {
        known = new GroupResources(workers.get());
        view = known;
      }
      return known;
    }
  }
}
