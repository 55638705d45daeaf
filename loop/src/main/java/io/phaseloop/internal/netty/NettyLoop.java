package io.phaseloop.internal.netty;

import io.netty.channel.AbstractEventLoop;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelPromise;
import io.netty.channel.DefaultChannelPromise;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.channel.IoRegistration;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.Promise;
import io.netty.util.concurrent.ScheduledFuture;
import io.netty.util.concurrent.Ticker;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.io.IdleChannels;
import io.phaseloop.internal.timer.Timers;
import io.phaseloop.internal.util.Trace;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** An engine as Netty sees it. Thread-safe. */
public final class NettyLoop extends AbstractEventLoop implements IoEventLoop {
  private final Engine engine;
  private final Ticker ticker;
  private final QueuedWrites writes;

  private NettyLoop(Engine engine, @Nullable EventLoopGroup parent) {
    super(parent);
    this.engine = engine;
    this.writes = new QueuedWrites(engine);
    this.ticker = new LoopTicker(engine.timers());
  }

  /** Typed as the interface, so that the caller links beside Netty 4.1 and can refuse it. */
  public static IoEventLoop of(Engine engine, @Nullable EventLoopGroup parent) {
    return new NettyLoop(engine, parent);
  }

  /** The engine behind what {@code loop.asNetty()} returned. */
  public static Engine engineOf(IoEventLoop view) {
    return ((NettyLoop) view).engine;
  }

  @Override
  public IoEventLoop next() {
    return this;
  }

  @Override
  public boolean inEventLoop() {
    return engine.inLoop();
  }

  @Override
  public boolean inEventLoop(Thread thread) {
    return engine.isExecutorThread(thread);
  }

  @Override
  public Ticker ticker() {
    return ticker;
  }

  @Override
  public void execute(Runnable task) {
    engine.execute(writes.wrapIfWrite(Trace.carry(task)));
  }

  @Override
  public Future<?> submit(Runnable task) {
    return watched(super.submit(task));
  }

  @Override
  public <T> Future<T> submit(Runnable task, T result) {
    return watched(super.submit(task, result));
  }

  @Override
  public <T> Future<T> submit(Callable<T> task) {
    return watched(super.submit(task));
  }

  private <T> Future<T> watched(Future<T> future) {
    return engine.testDriver() == null
        ? future
        : future.addListener(done -> engine.faults().handedOn(done.cause()));
  }

  @Override
  public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
    NettyTimer.Running timer = new NettyTimer.Running(this, Trace.carry(task));
    if (unit == TimeUnit.SECONDS && IdleChannels.isCacheExpiry(task)) {
      // The timer is not in the store yet, so any thread may do this.
      timers().setReferenced(timer, false);
    }
    return start(timer, unit.toNanos(delay));
  }

  @Override
  public <V> ScheduledFuture<V> schedule(Callable<V> task, long delay, TimeUnit unit) {
    NettyTimer.Calling<V> timer = new NettyTimer.Calling<>(this, task);
    // The agent marks a task that is no lambda in place, so the result is the same object.
    Trace.carry(timer);
    return start(timer, unit.toNanos(delay));
  }

  @Override
  public ScheduledFuture<?> scheduleAtFixedRate(
      Runnable task, long initialDelay, long period, TimeUnit unit) {
    return repeat(task, unit.toNanos(initialDelay), unit.toNanos(period), true);
  }

  @Override
  public ScheduledFuture<?> scheduleWithFixedDelay(
      Runnable task, long initialDelay, long delay, TimeUnit unit) {
    return repeat(task, unit.toNanos(initialDelay), unit.toNanos(delay), false);
  }

  private ScheduledFuture<?> repeat(
      Runnable task, long delayNanos, long periodNanos, boolean fixedRate) {
    if (delayNanos < 0 || periodNanos <= 0) {
      throw new IllegalArgumentException(
          "Expected an initial delay >= 0 and a period > 0, but they are %d ns and %d ns"
              .formatted(delayNanos, periodNanos));
    }
    return start(new NettyTimer.Repeating(this, task, periodNanos, fixedRate), delayNanos);
  }

  private <V extends @Nullable Object> ScheduledFuture<V> start(
      NettyTimer<?, V> timer, long delayNanos) {
    if (!timers().schedule(timer, delayNanos)) {
      throw engine.rejection();
    }
    return timer;
  }

  Engine engine() {
    return engine;
  }

  Timers timers() {
    return engine.timers();
  }

  @Override
  @SuppressWarnings("deprecation") // Deprecated in IoEventLoopGroup, yet what bootstraps call.
  public ChannelFuture register(Channel channel) {
    return register(new DefaultChannelPromise(channel, this));
  }

  @Override
  @SuppressWarnings("deprecation") // Likewise.
  public ChannelFuture register(ChannelPromise promise) {
    return register(promise.channel(), promise);
  }

  @Override
  @SuppressWarnings("deprecation") // The interface requires it.
  public ChannelFuture register(Channel channel, ChannelPromise promise) {
    engine.noteOrigin(channel.unsafe());
    engine.poller().registering(channel);
    channel.unsafe().register(this, promise);
    return promise;
  }

  @Override
  public Future<IoRegistration> register(IoHandle handle) {
    Objects.requireNonNull(handle, "handle");
    Promise<IoRegistration> promise = newPromise();
    if (engine.inLoop()) {
      register(handle, promise);
    } else {
      engine.execute(() -> register(handle, promise));
    }
    return promise;
  }

  private void register(IoHandle handle, Promise<IoRegistration> promise) {
    IoRegistration registration;
    engine.interrupts().end(); // A loop with a channel is never interrupted.
    try {
      registration = engine.poller().register(handle);
    } catch (Throwable e) {
      promise.tryFailure(e);
      return;
    }
    promise.trySuccess(registration);
  }

  @Override
  public boolean isCompatible(Class<? extends IoHandle> handleType) {
    return engine.poller().driver().handleType().isAssignableFrom(handleType);
  }

  @Override
  public boolean isIoType(Class<? extends IoHandler> handlerType) {
    return engine.poller().driver().handlerType().equals(handlerType);
  }

  @Override
  public Future<?> shutdownGracefully(long quietPeriod, long timeout, TimeUnit unit) {
    if (quietPeriod < 0 || timeout < quietPeriod) {
      throw new IllegalArgumentException(
          "Expected 0 <= quietPeriod <= timeout, but they are %d and %d"
              .formatted(quietPeriod, timeout));
    }
    engine.lifecycle().requestClose(unit.toNanos(quietPeriod), unit.toNanos(timeout));
    return terminationFuture();
  }

  @Override
  @SuppressWarnings("deprecation") // The interface requires it.
  public void shutdown() {
    engine.lifecycle().closeAtOnce();
  }

  @Override
  public Future<?> terminationFuture() {
    return engine.lifecycle().termination();
  }

  @Override
  public boolean isShuttingDown() {
    return engine.lifecycle().isClosing();
  }

  @Override
  public boolean isShutdown() {
    return engine.lifecycle().isShutDown();
  }

  @Override
  public boolean isTerminated() {
    return engine.lifecycle().isTerminated();
  }

  @Override
  public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
    if (engine.inLoop()) {
      throw new IllegalStateException("A loop cannot wait for its own termination");
    }
    return terminationFuture().await(timeout, unit);
  }

  @Override
  public <T> T invokeAny(Collection<? extends Callable<T>> tasks)
      throws InterruptedException, ExecutionException {
    refuseOnLoop("invokeAny");
    return super.invokeAny(tasks);
  }

  @Override
  public <T> T invokeAny(Collection<? extends Callable<T>> tasks, long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    refuseOnLoop("invokeAny");
    return super.invokeAny(tasks, timeout, unit);
  }

  @Override
  public <T> List<java.util.concurrent.Future<T>> invokeAll(Collection<? extends Callable<T>> tasks)
      throws InterruptedException {
    refuseOnLoop("invokeAll");
    return super.invokeAll(tasks);
  }

  @Override
  public <T> List<java.util.concurrent.Future<T>> invokeAll(
      Collection<? extends Callable<T>> tasks, long timeout, TimeUnit unit)
      throws InterruptedException {
    refuseOnLoop("invokeAll");
    return super.invokeAll(tasks, timeout, unit);
  }

  private void refuseOnLoop(String method) {
    if (engine.inLoop()) {
      throw new RejectedExecutionException(
          method + " would wait on the loop for the loop. Use submit and a listener");
    }
  }

  @Override
  public String toString() {
    return engine.toString();
  }
}
