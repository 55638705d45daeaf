package io.phaseloop;

import io.netty.channel.IoEventLoopGroup;
import io.phaseloop.internal.netty.NettyGroup;
import io.phaseloop.internal.netty.NettyLoop;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A fixed number of started loops, each on a thread of its own. Thread-safe.
 *
 * <pre>{@code
 * try (LoopGroup loops = LoopGroup.start(2)) {
 *   for (Loop loop : loops.loops()) {
 *     CompletableFuture<String> text = loop.call(() -> Fs.readText(file));
 *     System.out.println(loop.name() + " read " + text.join());
 *   }
 * }
 * }</pre>
 */
public final class LoopGroup implements AutoCloseable {
  private static final AtomicInteger GROUPS = new AtomicInteger();

  private final String name;
  private final List<Loop> loops;
  private final IoEventLoopGroup netty;

  LoopGroup(String name, int size, LoopBuilder options) {
    this.name = name;
    List<Loop> started = new ArrayList<>();
    try {
      netty =
          NettyGroup.of(
              parent -> {
                while (started.size() < size) {
                  started.add(options.start(name + "-" + (started.size() + 1), parent));
                }
                return started.stream().map(Loop::asNetty).toList();
              });
    } catch (RuntimeException | Error e) {
      started.forEach(Loop::requestClose);
      throw e;
    }
    loops = List.copyOf(started);
  }

  /** Starts this many loops, as {@link Loop#start} does. {@link Loop#builder()} has options. */
  public static LoopGroup start(int size) {
    return Loop.builder().startGroup("phaseloop-" + GROUPS.incrementAndGet(), size);
  }

  public List<Loop> loops() {
    return loops;
  }

  public int size() {
    return loops.size();
  }

  /** The loops in turn. */
  public Loop next() {
    return Loop.of(NettyLoop.engineOf(netty.next()));
  }

  /** This group for Netty's bootstraps. Shutting that down closes this. */
  public IoEventLoopGroup asNetty() {
    return netty;
  }

  /** Closes every loop, as {@link Loop#close()} does. */
  @Override
  public void close() {
    loops.forEach(Loop::requestClose);
    loops.forEach(Loop::awaitEnd);
  }

  @Override
  public String toString() {
    return "LoopGroup[" + name + ", " + size() + "]";
  }
}
