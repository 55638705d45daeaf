package io.phaseloop.internal.io;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.IoEvent;
import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerContext;
import io.netty.channel.IoRegistration;
import io.netty.channel.ServerChannel;
import io.netty.util.concurrent.ThreadAwareExecutor;
import io.phaseloop.internal.util.Throwables;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Owns a loop's Netty {@link IoHandler} and counts its channels. The handler is made for the first
 * channel, so a loop that only schedules loads no native library and opens no descriptor.
 *
 * <p>The loop's thread owns it; any thread may call {@link #driver()} and {@link #wakeUp()}.
 */
public final class Poller {
  /** Runs one socket event as a callback of the loop. */
  public interface EventSink {
    /** Must not throw: Netty would sleep for a second and drop the rest of its batch. */
    void deliver(IoHandle handle, IoRegistration registration, IoEvent event);
  }

  /** Marks the handler that paces the reads of the library's own sockets. */
  public interface ReadPacer extends ChannelHandler {}

  private static final IoHandlerContext NO_WAIT =
      new IoHandlerContext() {
        @Override
        public boolean canBlock() {
          return false;
        }

        @Override
        public long delayNanos(long currentTimeNanos) {
          return 0;
        }

        @Override
        public long deadlineNanos() {
          return -1;
        }
      };

  private final Supplier<IoDriver> driver;
  private final ThreadAwareExecutor loop;
  private final EventSink sink;
  private final FlushBatch flushes = new FlushBatch();
  private final Set<Object> unreferenced = Collections.newSetFromMap(new IdentityHashMap<>());

  /** Written by the loop before it first announces a wait in the handler; read by wakers after. */
  private @Nullable IoHandler handler;

  /** Written by whichever thread gives the loop a server's connection, and never cleared. */
  private volatile boolean takesConnections;

  private int channels;
  private @Nullable WatchedHandle<?> latest;
  private @Nullable Consumer<Channel> watcher;

  /** Null unless the loop ends when it has no work. Set before the loop is shared. */
  private @Nullable IdleChannels idle;

  /** The handle that last kept the loop alive, and most likely still does. */
  private @Nullable WatchedHandle<?> holder;

  private boolean pollMayBeEmpty;
  private boolean dispatched;

  /** NIO closes a registered socket's descriptor only at the next select. */
  private boolean owesPoll;

  /** Set while the loop wakes its own handler, which ignores a wake-up from the loop's thread. */
  private boolean posingAsStranger;

  public Poller(Supplier<IoDriver> driver, ThreadAwareExecutor loop, EventSink sink) {
    this.driver = driver;
    this.loop = loop;
    this.sink = sink;
  }

  public IoDriver driver() {
    return driver.get();
  }

  /** Any thread. */
  public FlushBatch flushes() {
    return flushes;
  }

  public IoRegistration register(IoHandle handle) throws Exception {
    IoDriver io = driver();
    if (!io.handleType().isInstance(handle)) {
      throw new IllegalArgumentException(
          "This loop's transport takes an %s, not a %s"
              .formatted(io.handleType().getSimpleName(), handle.getClass().getName()));
    }
    if (handler == null) {
      handler = io.handlerFactory().newHandler(new Owner());
      handler.initialize();
    }
    Channel channel = channelOf(handle);
    if (channel != null) {
      if (!io.reportsCompletions()) {
        flushes.registering(channel); // io_uring submits an iteration's writes together anyway.
      }
      if (watcher != null) {
        watcher.accept(channel);
      }
    }
    return io.register(handler, handle, this);
  }

  /** Shows a test's loop each channel that is about to be registered. */
  public void watch(Consumer<Channel> eachChannel) {
    watcher = eachChannel;
  }

  /** The channel that registered this handle, if a channel did. */
  public static @Nullable Channel channelOf(IoHandle handle) {
    return handle instanceof Channel.Unsafe unsafe ? unsafe.voidPromise().channel() : null;
  }

  /** Whether the channel is one of the library's own sockets, which have a {@link ReadPacer}. */
  static boolean isGated(Channel channel) {
    return channel.pipeline().get(ReadPacer.class) != null;
  }

  /** From now on, channels that these rules find idle do not keep the loop alive. */
  public void disregard(IdleChannels channels) {
    idle = channels;
  }

  /** Any thread. Hears of every channel, also of those that register no handle. */
  public void registering(Channel channel) {
    if (!takesConnections && channel.parent() instanceof ServerChannel) {
      takesConnections = true;
    }
    if (idle != null) {
      idle.countStream(channel);
    }
  }

  /** Whether it has channels, or a server has given it one and so may give it more. Any thread. */
  public boolean servesSockets() {
    return takesConnections || channels > 0;
  }

  /** The handles that keep the loop alive, oldest first. */
  public List<IoHandle> referencedHandles() {
    return handles().stream().filter(this::holds).toList();
  }

  /** Whether a server, or a connection of one, is among the channels. It searches them. */
  public boolean hasServerChannel() {
    for (WatchedHandle<?> each = latest; each != null; each = each.earlier) {
      Channel channel = channelOf(each.handle);
      if (channel instanceof ServerChannel || (channel != null && channel.parent() != null)) {
        return true;
      }
    }
    return false;
  }

  private boolean holds(IoHandle handle) {
    if (!unreferenced.isEmpty() && unreferenced.contains(handle)) {
      return false;
    }
    Channel channel = channelOf(handle);
    if (channel == null) {
      return true;
    }
    // Netty 4.2.7's io_uring keeps the handle of a channel that has been deregistered.
    boolean hasLeft = !channel.isRegistered() && channel.isOpen();
    return !hasLeft && (idle == null || !idle.isIdle(channel));
  }

  private List<IoHandle> handles() {
    List<IoHandle> handles = new ArrayList<>();
    for (WatchedHandle<?> each = latest; each != null; each = each.earlier) {
      handles.add(each.handle);
    }
    Collections.reverse(handles);
    return handles;
  }

  /** Sets whether an open channel of this loop keeps it alive, as each does at first. */
  public void setReferenced(Channel channel, boolean referenced) {
    // In every transport, the handle that a channel registers is its unsafe().
    if (referenced) {
      unreferenced.remove(channel.unsafe());
    } else if (channel.isRegistered() && channel.isOpen()) {
      unreferenced.add(channel.unsafe());
    }
  }

  public boolean keepsAlive() {
    if (channels <= unreferenced.size()) {
      return false;
    }
    if (holder == null || !holds(holder.handle)) {
      holder = latest;
      while (holder != null && !holds(holder.handle)) {
        holder = holder.earlier;
      }
    }
    return holder != null;
  }

  public int channels() {
    return channels;
  }

  /** Whether the handler must be run. If not, the loop may skip it, and sleep elsewhere. */
  public boolean isNeeded() {
    return channels > 0 || owesPoll;
  }

  /** Delivers the events that are ready, and returns their number. */
  public int pollNow() {
    return isNeeded() ? poll(NO_WAIT) : 0;
  }

  /** Waits for events as long as the context allows, delivers them, and returns their number. */
  public int poll(IoHandlerContext context) {
    owesPoll = false;
    if (handler == null) {
      return 0;
    }
    if (!pollMayBeEmpty) {
      return handler.run(context);
    }
    pollMayBeEmpty = false;
    dispatched = false;
    int events = handler.run(context);
    return dispatched ? events : handler.run(NO_WAIT);
  }

  /** The handler's next run may return without a look at the sockets. If so, it is repeated. */
  void expectEmptyPoll() {
    pollMayBeEmpty = true;
  }

  /** Any thread. */
  void onLoop(Runnable action) {
    if (loop.isExecutorThread(Thread.currentThread())) {
      action.run();
    } else {
      loop.execute(action);
    }
  }

  /** Ends a wait in {@link #poll}. Must not overlap with {@link #destroy()}. */
  public void wakeUp() {
    if (handler != null) {
      handler.wakeup();
    }
  }

  /** Closes every channel. That queues tasks, which must run before {@link #destroy()}. */
  public void closeChannels() {
    flushes.close();
    if (handler == null) {
      return;
    }
    if (!driver().reportsCompletions()) {
      handler.prepareToDestroy();
      return;
    }
    // Netty's io_uring handler would wait for every operation, and a read that completes during a
    // close can start another, which only the peer would end.
    for (IoHandle handle : handles()) {
      try {
        handle.close();
      } catch (Exception e) {
        loop.execute(() -> Throwables.rethrow(e));
      }
    }
  }

  public void destroy() {
    if (handler != null) {
      for (IoHandle handle : handles()) {
        if (handle instanceof Channel.Unsafe stuck) {
          stuck.closeForcibly();
        }
      }
      // Netty 4.2.21's io_uring handler waits for its read of the wake-up descriptor only if a
      // wake-up is pending. Otherwise it frees the buffer, and the kernel may still write to it.
      posingAsStranger = true;
      try {
        handler.wakeup();
      } finally {
        posingAsStranger = false;
      }
      handler.destroy();
    }
  }

  void dispatch(IoHandle handle, IoRegistration registration, IoEvent event) {
    dispatched = true;
    sink.deliver(handle, registration, event);
  }

  void registered(WatchedHandle<?> watched) {
    channels++;
    watched.listed = true;
    watched.earlier = latest;
    if (latest != null) {
      latest.later = watched;
    }
    latest = watched;
  }

  void unregistered(WatchedHandle<?> watched) {
    channels--;
    watched.listed = false;
    if (watched.equals(holder)) {
      holder = null;
    }
    if (watched.earlier != null) {
      watched.earlier.later = watched.later;
    }
    if (watched.later != null) {
      watched.later.earlier = watched.earlier;
    } else {
      latest = watched.earlier;
    }
    watched.earlier = null;
    watched.later = null;
    owesPoll = true;
    if (!unreferenced.isEmpty()) {
      unreferenced.remove(watched.handle);
    }
  }

  /** The loop as its handler sees it. */
  private final class Owner implements ThreadAwareExecutor {
    @Override
    public boolean isExecutorThread(Thread thread) {
      return loop.isExecutorThread(thread) && !posingAsStranger;
    }

    @Override
    public void execute(Runnable task) {
      loop.execute(task);
    }
  }
}
