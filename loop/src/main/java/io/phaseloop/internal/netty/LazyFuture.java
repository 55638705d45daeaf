package io.phaseloop.internal.netty;

import io.netty.util.concurrent.DefaultPromise;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.GenericFutureListener;
import io.phaseloop.internal.timer.TimerNode;
import io.phaseloop.internal.util.VarHandles;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * A timer that is a Netty future. Most are only cancelled or left to run, so the Netty promise
 * behind it, which would double the cost of a timeout, is made only when someone waits or listens.
 * Thread-safe.
 */
@SuppressWarnings("FutureReturnValueIgnored") // The promise's fluent methods return the promise.
abstract class LazyFuture<V extends @Nullable Object> extends TimerNode implements Future<V> {
  /** How far a future with no promise has come. */
  private enum Mark {
    CANCELLED,
    BEGUN,
    SUCCEEDED
  }

  private static final VarHandle STATE =
      VarHandles.handle(MethodHandles.lookup(), "state", Object.class);

  final NettyLoop loop;

  /**
   * Null at first, then a {@link Mark}. Once a promise is needed, it replaces either and holds the
   * state from then on.
   */
  private volatile @Nullable Object state;

  LazyFuture(NettyLoop loop) {
    this.loop = loop;
  }

  final boolean tryCancel() {
    return STATE.compareAndSet(this, null, Mark.CANCELLED)
        || (state instanceof Future<?> promise && promise.cancel(false));
  }

  /** Makes it uncancellable, and returns false if it has been cancelled. */
  final boolean tryBegin() {
    return STATE.compareAndSet(this, null, Mark.BEGUN) || promise().setUncancellable();
  }

  /** Follows {@link #tryBegin()}. */
  @SuppressWarnings("NullAway") // The result is null only where V allows it.
  final void succeed(@Nullable V result) {
    if (result != null || !STATE.compareAndSet(this, Mark.BEGUN, Mark.SUCCEEDED)) {
      promise().trySuccess(result);
    }
  }

  @SuppressWarnings({"unchecked", "NullAway"}) // Only this stores a promise; null was the result.
  final Inflated promise() {
    Object now;
    while ((now = state) == null || now instanceof Mark) {
      Inflated promise = new Inflated();
      if (now == Mark.CANCELLED) {
        promise.cancel(false);
      } else if (now == Mark.BEGUN) {
        promise.setUncancellable();
      } else if (now == Mark.SUCCEEDED) {
        promise.setSuccess(null);
      }
      STATE.compareAndSet(this, now, promise);
    }
    return (Inflated) now;
  }

  @Override
  public final boolean isDone() {
    Object now = state;
    return now instanceof Mark ? now != Mark.BEGUN : now != null && promise().isDone();
  }

  @Override
  public final boolean isCancelled() {
    Object now = state;
    return now instanceof Mark ? now == Mark.CANCELLED : now != null && promise().isCancelled();
  }

  @Override
  public final boolean isSuccess() {
    return promise().isSuccess();
  }

  @Override
  public final boolean isCancellable() {
    return promise().isCancellable();
  }

  @Override
  public final @Nullable Throwable cause() {
    return promise().cause();
  }

  @Override
  public final @Nullable V getNow() {
    return promise().getNow();
  }

  @Override
  public final V get() throws InterruptedException, ExecutionException {
    return promise().get();
  }

  @Override
  public final V get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    return promise().get(timeout, unit);
  }

  @Override
  public final Future<V> sync() throws InterruptedException {
    promise().sync();
    return this;
  }

  @Override
  public final Future<V> syncUninterruptibly() {
    promise().syncUninterruptibly();
    return this;
  }

  @Override
  public final Future<V> await() throws InterruptedException {
    promise().await();
    return this;
  }

  @Override
  public final Future<V> awaitUninterruptibly() {
    promise().awaitUninterruptibly();
    return this;
  }

  @Override
  public final boolean await(long timeout, TimeUnit unit) throws InterruptedException {
    return promise().await(timeout, unit);
  }

  @Override
  public final boolean await(long timeoutMillis) throws InterruptedException {
    return promise().await(timeoutMillis);
  }

  @Override
  public final boolean awaitUninterruptibly(long timeout, TimeUnit unit) {
    return promise().awaitUninterruptibly(timeout, unit);
  }

  @Override
  public final boolean awaitUninterruptibly(long timeoutMillis) {
    return promise().awaitUninterruptibly(timeoutMillis);
  }

  @Override
  public final Future<V> addListener(GenericFutureListener<? extends Future<? super V>> listener) {
    Inflated promise = promise();
    promise.addListener(promise.relayFor(listener));
    return this;
  }

  @Override
  @SafeVarargs
  @SuppressWarnings("varargs") // The array is only read.
  public final Future<V> addListeners(
      GenericFutureListener<? extends Future<? super V>>... listeners) {
    Arrays.stream(listeners).takeWhile(Objects::nonNull).forEach(this::addListener);
    return this;
  }

  @Override
  public final Future<V> removeListener(
      GenericFutureListener<? extends Future<? super V>> listener) {
    Inflated promise = promise();
    promise.removeListener(promise.relayFor(listener));
    return this;
  }

  @Override
  @SafeVarargs
  @SuppressWarnings("varargs") // The array is only read.
  public final Future<V> removeListeners(
      GenericFutureListener<? extends Future<? super V>>... listeners) {
    Arrays.stream(listeners).takeWhile(Objects::nonNull).forEach(this::removeListener);
    return this;
  }

  /** The promise. Its listeners are called with the future that they were added to. */
  final class Inflated extends DefaultPromise<V> {
    private @Nullable IdentityHashMap<Object, GenericFutureListener<Future<V>>> relays;

    private Inflated() {
      super(loop);
    }

    /** The same relay each time, because Netty removes listeners by identity. */
    @SuppressWarnings("unchecked") // As in Netty, a listener takes the future that it was added to.
    private synchronized GenericFutureListener<Future<V>> relayFor(
        GenericFutureListener<?> listener) {
      Objects.requireNonNull(listener, "listener must not be null");
      if (relays == null) {
        relays = new IdentityHashMap<>(2);
      }
      GenericFutureListener<Future<V>> target = (GenericFutureListener<Future<V>>) listener;
      return relays.computeIfAbsent(
          listener, key -> done -> target.operationComplete(LazyFuture.this));
    }
  }
}
