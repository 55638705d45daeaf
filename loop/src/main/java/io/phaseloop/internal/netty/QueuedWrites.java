package io.phaseloop.internal.netty;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.socket.DuplexChannel;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.handoff.LoopTask;
import io.phaseloop.internal.io.FlushHolder;
import io.phaseloop.internal.io.HalfCloses;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Runs the writes that other threads have queued in a row as one task, in which each socket is
 * flushed once, at its last write. Nothing is waited for, and no other callback runs while a flush
 * is held. Any thread may wrap a task; the rest belongs to the loop's.
 */
final class QueuedWrites {
  /** Keeps the task about as short as the budget of a poll phase. */
  private static final int MOST_WRITES = 256;

  /**
   * Where Netty's write task has its channel. Null if that cannot be read, as on the module path,
   * and then each write is a task as usual.
   */
  private static final @Nullable Field CONTEXT = contextField();

  private static final @Nullable Class<?> WRITE_TASK =
      CONTEXT == null ? null : CONTEXT.getDeclaringClass();

  private final List<Write> batch = new ArrayList<>();
  private final IdentityHashMap<Channel, Write> lastWrites = new IdentityHashMap<>();
  private final Engine engine;

  QueuedWrites(Engine engine) {
    this.engine = engine;
  }

  Runnable wrapIfWrite(Runnable task) {
    return task.getClass() == WRITE_TASK ? new Write(task) : task;
  }

  private void runFrom(Write first) {
    if (!(engine.scheduling().nextTask() instanceof Write)) {
      first.task.run();
      return;
    }
    try {
      batch.add(first);
      while (batch.size() < MOST_WRITES && engine.scheduling().nextTask() instanceof Write next) {
        batch.add(next);
        engine.scheduling().skipNextTask();
      }
      batch.forEach(this::plan);
    } catch (OutOfMemoryError full) {
      // What has been taken must run, batched or not.
    }
    for (int i = 0; i < batch.size(); i++) {
      try {
        batch.get(i).runInBatch();
      } catch (Throwable error) {
        engine.report(error);
      }
    }
    batch.clear();
    lastWrites.clear();
  }

  /**
   * Plans for a {@link FlushHolder} to be added before the first of several writes to a socket, and
   * removed after the last.
   */
  private void plan(Write write) {
    Channel socket = socketOf(write.task);
    Write previous = socket == null ? null : lastWrites.put(socket, write);
    if (previous != null) {
      FlushHolder holder = previous.holder == null ? new FlushHolder() : previous.holder;
      previous.addsHolder = previous.holder == null;
      previous.removesHolder = false;
      previous.holder = write.holder = holder;
      previous.socket = write.socket = socket;
      write.removesHolder = true;
    }
  }

  /** A stream of HTTP/2 is a channel whose parent has the socket. */
  private static @Nullable Channel socketOf(Runnable task) {
    Channel channel;
    try {
      channel = CONTEXT == null ? null : ((ChannelHandlerContext) CONTEXT.get(task)).channel();
    } catch (IllegalAccessException e) {
      throw new LinkageError("The field was made accessible", e);
    }
    while (channel != null && !(channel instanceof DuplexChannel)) {
      channel = channel.parent();
    }
    return channel;
  }

  private static @Nullable Field contextField() {
    try {
      Field field =
          Class.forName(
                  "io.netty.channel.AbstractChannelHandlerContext$WriteTask",
                  false,
                  Channel.class.getClassLoader())
              .getDeclaredField("ctx");
      return field.trySetAccessible() ? field : null;
    } catch (ReflectiveOperationException absent) {
      return null;
    }
  }

  private final class Write extends LoopTask {
    final Runnable task;
    @Nullable Channel socket;
    @Nullable FlushHolder holder;
    boolean addsHolder;
    boolean removesHolder;

    Write(Runnable task) {
      this.task = task;
    }

    @Override
    public void run() {
      runFrom(this);
    }

    void runInBatch() {
      try {
        // A handler may run on another executor than its channel's loop.
        if (addsHolder
            && socket != null
            && socket.isActive()
            && socket.eventLoop().inEventLoop()
            && HalfCloses.neverComeOfWritesTo(socket.pipeline())) {
          socket.pipeline().addFirst(holder);
        }
      } finally {
        try {
          task.run();
        } finally {
          if (removesHolder && socket != null && socket.pipeline().context(holder) != null) {
            socket.pipeline().remove(holder);
          }
        }
      }
    }
  }
}
