package io.phaseloop.net.internal.tls;

import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import io.phaseloop.WorkerPool;
import io.phaseloop.internal.engine.Engine;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * Runs a handshake's signing and checking on the pool. It stands below the codec, and defers reads,
 * the peer's end and the close until those tasks are done. Reads meanwhile would pile up bytes
 * without limit. The end would overtake the bytes that the codec still holds. A close would make
 * the loop wait for the engine's lock. The loop's thread owns it.
 */
@SuppressWarnings("FutureReturnValueIgnored") // The caller has the promise.
public final class TlsTasks extends ChannelDuplexHandler implements Executor {
  private final Engine engine;
  private final BooleanSupplier wantsBytes;
  private final Consumer<Throwable> onRefusal;
  private final List<Runnable> deferred = new ArrayList<>(0);
  private int running;

  public TlsTasks(Engine engine, BooleanSupplier wantsBytes, Consumer<Throwable> onRefusal) {
    this.engine = engine;
    this.wantsBytes = wantsBytes;
    this.onRefusal = onRefusal;
  }

  @Override
  public void execute(Runnable task) {
    running++;
    WorkerPool.current()
        .cpu()
        .run(task::run)
        // The task has queued the codec's next step, which must come first.
        .whenSettled(done -> engine.tryExecute(this::taskEnded), this::refused);
  }

  /**
   * After a record with no data the codec asks for more by itself. That is passed on only if the
   * socket wants bytes.
   */
  @Override
  public void read(ChannelHandlerContext context) {
    if (running > 0) {
      deferred.add(() -> read(context));
    } else if (wantsBytes.getAsBoolean()) {
      context.read();
    }
  }

  /** The codec may have asked for a read just before it began a task, and that may find the end. */
  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (running > 0) {
      deferred.add(() -> context.fireUserEventTriggered(event));
    } else {
      context.fireUserEventTriggered(event);
    }
  }

  @Override
  public void close(ChannelHandlerContext context, ChannelPromise closed) {
    if (running > 0) {
      deferred.add(() -> context.close(closed));
    } else {
      context.close(closed);
    }
  }

  private void refused(Throwable error) {
    onRefusal.accept(error);
    taskEnded();
  }

  private void taskEnded() {
    if (--running == 0) {
      List<Runnable> due = List.copyOf(deferred);
      deferred.clear();
      due.forEach(Runnable::run);
    }
  }
}
