package io.phaseloop.reactor.spring;

import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import io.phaseloop.reactor.internal.ChannelScope;
import io.phaseloop.reactor.internal.OwnedResources;
import io.phaseloop.reactor.internal.StockGroups;
import java.time.Duration;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.jspecify.annotations.Nullable;
import org.springframework.http.client.ReactorResourceFactory;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.netty.http.HttpResources;
import reactor.netty.resources.LoopResources;

/**
 * Gives one context's server and clients the global HTTP resources, as Boot's own factory does.
 * That one disposes of them when any context stops. This closes only its context's channels, and
 * leaves the disposal to the last. It can be started again. Thread-safe.
 */
final class LoopResourceFactory extends ReactorResourceFactory {
  /**
   * Those of closed contexts, for the next ones. Reactor Netty keeps a DNS resolver for each
   * resources object for good, so new ones would pile up.
   */
  private static final Deque<Scope> SPARE_SCOPES = new ConcurrentLinkedDeque<>();

  private final Scope scope = requireNonNullElseGet(SPARE_SCOPES.poll(), Scope::new);
  private final Disposable giveBack = Disposables.composite(() -> SPARE_SCOPES.push(scope));
  private final Disposable.Swap hold = Disposables.swap();
  private final OwnedResources loops;
  private final Duration quietPeriod;

  /**
   * Whether anything has asked for the loops. If not, stock Boot might have had no factory, and
   * would have left the global resources running at the stop.
   */
  private volatile boolean used;

  LoopResourceFactory(OwnedResources loops, @Nullable Duration quietPeriod) {
    this.loops = loops;
    this.quietPeriod = requireNonNullElse(quietPeriod, StockGroups.QUIET_PERIOD);
    setUseGlobalResources(false);
    setLoopResourcesSupplier(() -> scope);
    setConnectionProviderSupplier(HttpResources::get);
  }

  @Override
  public LoopResources getLoopResources() {
    used = true;
    return super.getLoopResources();
  }

  @Override
  public void start() {
    hold.update(loops.hold());
    super.start();
  }

  @Override
  public void stop() {
    if (!isRunning()) {
      return;
    }
    long startNanos = System.nanoTime();
    super.stop();
    hold.update(Disposables.disposed());
    if (used && !loops.isHeld()) {
      // All loops share one timeout, so that stuck ones do not each add to the wait.
      Duration left = StockGroups.TIMEOUT.minusNanos(System.nanoTime() - startNanos);
      HttpResources.disposeLoopsAndConnectionsLater(
              quietPeriod, left.isNegative() ? Duration.ZERO : left)
          .block();
    }
  }

  /** A context that fails to start is never stopped. */
  @Override
  public void destroy() {
    try {
      stop();
    } finally {
      giveBack.dispose();
    }
  }

  private static final class Scope extends ChannelScope {
    Scope() {
      super(false);
    }

    @Override
    protected LoopResources target() {
      return HttpResources.get();
    }
  }
}
