package io.phaseloop;

import io.netty.channel.Channel;
import io.netty.channel.IoHandle;
import io.netty.channel.ServerChannel;
import io.netty.util.NetUtil;
import io.phaseloop.KeepAlive.Kind;
import io.phaseloop.internal.engine.AsyncFunctions;
import io.phaseloop.internal.engine.CreationSites;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Handle;
import io.phaseloop.internal.engine.KeepAliveSources;
import io.phaseloop.internal.handoff.LoopTask;
import io.phaseloop.internal.io.Poller;
import io.phaseloop.internal.util.Nanos;
import io.phaseloop.internal.watch.CallbackNames;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Puts what keeps a loop alive into words. It is made and used on the loop's thread. */
final class Liveness {
  private static final int MOST_STUCK_SHOWN = 20;

  private final List<KeepAlive> entries = new ArrayList<>();
  private final KeepAliveSources sources;
  private final @Nullable CreationSites creationSites;

  private Liveness(Engine engine) {
    this.sources = new KeepAliveSources(engine);
    this.creationSites = engine.creationSites();
  }

  /** Any thread. */
  static CompletableFuture<List<KeepAlive>> ask(Engine engine) {
    if (engine.inLoop()) {
      return CompletableFuture.completedFuture(list(engine));
    }
    CompletableFuture<List<KeepAlive>> answer = new CompletableFuture<>();
    LoopTask question =
        new LoopTask() {
          @Override
          public void run() {
            answer.completeAsync(() -> list(engine), Runnable::run);
          }

          @Override
          protected void abandon() {
            answer.complete(List.of());
          }
        };
    return engine.tryExecute(question) ? answer : CompletableFuture.completedFuture(List.of());
  }

  static List<KeepAlive> list(Engine engine) {
    List<KeepAlive> reasons = new Liveness(engine).collect();
    return reasons.isEmpty()
        ? reasons
        : Stream.concat(reasons.stream(), suspendedFunctions(engine)).toList();
  }

  /** The end of a message about a loop that nothing keeps alive: which functions are stuck. */
  static String stuckFunctions(Engine engine) {
    return suspendedFunctions(engine)
        .limit(MOST_STUCK_SHOWN)
        .map(function -> "\n  " + function)
        .collect(Collectors.joining());
  }

  private static Stream<KeepAlive> suspendedFunctions(Engine engine) {
    return engine.drain().asyncFunctions().snapshot().stream()
        .filter(AsyncFunctions.Call::isSuspended)
        .map(call -> new KeepAlive(Kind.ASYNC_FUNCTION, call.describe(), call.suspendedAt()));
  }

  private List<KeepAlive> collect() {
    sources.forEachTimer(
        (timer, leftNanos) ->
            add(
                Kind.TIMER,
                timer.describe() + forCallback(timer) + ", due in " + Nanos.inWords(leftNanos),
                timer));
    sources
        .immediates()
        .forEach(each -> add(Kind.IMMEDIATE, "immediate" + forCallback(each), each));
    sources.channels().forEach(this::addChannel);
    sources.handles().forEach(handle -> add(kindOf(handle), handle.describe(), handle));
    sources.forEachJob(
        (job, description) -> add(Kind.POOL_JOB, description + forCallback(job), job));
    addQueued(sources.tasks(), "task");
    addQueued(sources.callbacks(), "pending or close callback");
    return List.copyOf(entries);
  }

  private void addChannel(IoHandle handle) {
    Channel channel = Poller.channelOf(handle);
    if (channel == null) {
      add(Kind.SOCKET, "Netty handle " + handle.getClass().getName(), handle);
    } else if (channel instanceof ServerChannel) {
      add(Kind.SERVER, "server on " + nameOf(channel.localAddress()), handle);
    } else {
      String ends =
          "socket from %s to %s"
              .formatted(nameOf(channel.localAddress()), nameOf(channel.remoteAddress()));
      String state = channel.isOpen() ? ", connecting" : ", closing";
      add(Kind.SOCKET, channel.isActive() ? ends : ends + state, handle);
    }
  }

  private void addQueued(int count, String what) {
    if (count > 0) {
      add(Kind.QUEUED, count + " queued " + what + (count == 1 ? "" : "s"), null);
    }
  }

  private void add(Kind kind, String description, @Nullable Object thing) {
    StackTraceElement origin =
        creationSites == null || thing == null ? null : creationSites.of(thing);
    entries.add(new KeepAlive(kind, description, Optional.ofNullable(origin)));
  }

  private static String forCallback(@Nullable Object holder) {
    return holder == null ? "" : " for " + CallbackNames.of(holder);
  }

  private static Kind kindOf(Handle handle) {
    return switch (handle.role()) {
      case CHILD -> Kind.CHILD;
      case WORKER -> Kind.WORKER;
      case HOOK -> Kind.HOOK;
      case WAIT -> Kind.WAIT;
    };
  }

  private static String nameOf(@Nullable SocketAddress address) {
    if (address instanceof InetSocketAddress inet) {
      return NetUtil.toSocketAddressString(inet);
    }
    return address == null || address.toString().isEmpty() ? "no address" : address.toString();
  }
}
