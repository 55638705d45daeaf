package io.phaseloop.reactor.spring;

import static java.util.Objects.requireNonNullElseGet;

import io.phaseloop.Loop;
import io.phaseloop.LoopBuilder;
import io.phaseloop.LoopGroup;
import io.phaseloop.Transport;
import io.phaseloop.reactor.internal.GlobalResources;
import io.phaseloop.reactor.internal.GroupResources;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.jspecify.annotations.Nullable;
import org.springframework.http.client.ReactorResourceFactory;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.netty.http.HttpResources;
import reactor.netty.resources.LoopResources;

/**
 * The I/O loops of every context in the JVM, set up by the system properties that Reactor Netty's
 * own would be. Thread-safe.
 *
 * <p>They are daemons and never close: clients and pipelines that outlive a context keep them, and
 * one context's end must not cut another's connections. What ends with a context is its channels.
 */
final class IoLoops {
  private static final LoopGroup WORKERS = start("http", LoopResources.DEFAULT_IO_WORKER_COUNT);
  private static final LoopResources RESOURCES =
      new GroupResources(
          WORKERS,
          LoopResources.DEFAULT_IO_SELECT_COUNT < 1
              ? WORKERS
              : start("select", LoopResources.DEFAULT_IO_SELECT_COUNT));

  /** For {@code WebClient.create()} and its like, which belong to no one context. */
  private static final ChannelScope GLOBAL_HTTP = new ChannelScope(RESOURCES);

  /**
   * Those of closed contexts, for the next ones. Reactor Netty keeps a DNS resolver for each
   * resources object and loop until the loop ends, so new ones would pile up.
   */
  private static final Deque<ChannelScope> SPARE_SCOPES = new ConcurrentLinkedDeque<>();

  /** Guarded by the class. */
  private static int contexts;

  private IoLoops() {}

  static LoopGroup workers() {
    return WORKERS;
  }

  static String describe() {
    return WORKERS.size() + " loops (" + WORKERS.loops().get(0).transport() + ")";
  }

  /** Makes these loops Reactor Netty's default, for a context with this class loader. */
  static synchronized Disposable install(@Nullable ClassLoader application) {
    Disposable undo = GlobalResources.install(GLOBAL_HTTP, RESOURCES);
    if (contexts++ == 0) {
      useClassLoader(application);
    }
    return Disposables.composite(() -> release(undo));
  }

  /** Stopping it closes the channels of one context. It can be started again. */
  static ReactorResourceFactory resourceFactory() {
    ChannelScope scope =
        requireNonNullElseGet(SPARE_SCOPES.poll(), () -> new ChannelScope(RESOURCES));
    Disposable giveBack = Disposables.composite(() -> SPARE_SCOPES.push(scope));
    ReactorResourceFactory factory =
        new ReactorResourceFactory() {
          @Override
          public void destroy() {
            super.destroy();
            giveBack.dispose();
          }
        };
    // In global mode, stopping one context would dispose of every other's resources.
    factory.setUseGlobalResources(false);
    factory.setLoopResourcesSupplier(() -> scope);
    factory.setConnectionProviderSupplier(HttpResources::get);
    return factory;
  }

  private static synchronized void release(Disposable undo) {
    undo.dispose();
    if (--contexts == 0) {
      GLOBAL_HTTP.dispose();
      useClassLoader(IoLoops.class.getClassLoader());
    }
  }

  /** Stock threads are made anew after a restart, and so see an application's reloaded classes. */
  private static void useClassLoader(@Nullable ClassLoader loader) {
    for (Loop loop : WORKERS.loops()) {
      loop.execute(() -> Thread.currentThread().setContextClassLoader(loader));
    }
  }

  private static LoopGroup start(String role, int size) {
    LoopBuilder options = Loop.builder().daemon(true);
    if (!LoopResources.DEFAULT_NATIVE) {
      options.transport(Transport.NIO);
    } else if (Transport.IO_URING.isAvailable()) {
      options.transport(Transport.IO_URING); // Adding its jar is how Reactor Netty is asked for it.
    }
    LoopGroup loops = options.startGroup(role + "-phaseloop", size);
    return loops;
  }
}
