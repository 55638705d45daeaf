package io.phaseloop.reactor.internal;

import io.phaseloop.internal.engine.NettyVersion;
import io.phaseloop.internal.support.Installs;
import io.phaseloop.reactor.internal.PrivateMember.Feature;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Mono;
import reactor.netty.http.HttpResources;
import reactor.netty.resources.ConnectionProvider;
import reactor.netty.resources.LoopResources;
import reactor.netty.tcp.TcpResources;
import reactor.netty.udp.UdpResources;

/**
 * Swaps Reactor Netty's global resources. Thread-safe.
 *
 * <p>Their public setters shut down the former loops, with every server and connection on them, and
 * leave nothing to go back to. So this writes the references that hold them.
 */
public final class GlobalResources {
  /** The new default loops, and whether they also replace a default that the user has set. */
  public record Choice(
      LoopResources http, LoopResources tcp, LoopResources udp, boolean replacesUsers) {}

  private static final Installs<Choice> INSTALLS =
      new Installs<>(GlobalResources::activate, GlobalResources::restore);

  /** Guarded by {@link #INSTALLS}. */
  private static final List<Slot> SLOTS = new ArrayList<>();

  /** Written under {@link #INSTALLS}, and read by whoever binds or connects. */
  private static volatile @Nullable Choice active;

  private GlobalResources() {}

  public static Disposable install(Choice choice) {
    requireVersion();
    Feature.GLOBAL_LOOPS.check();
    if (hasHttp()) {
      Feature.GLOBAL_HTTP_LOOPS.check();
    }
    Runnable undo = INSTALLS.push(choice);
    return Disposables.composite(undo::run);
  }

  /** Before 1.3, Reactor Netty knows no event loops but Netty's own. */
  static void requireVersion() {
    Package jar = LoopResources.class.getPackage();
    String version = String.valueOf(jar.getImplementationVersion());
    // In a shaded jar, the manifest is the application's.
    if ("reactor-netty-core".equals(jar.getImplementationTitle())
        && version.matches("1\\.[012]\\..*")) {
      throw new IllegalStateException(
          "phaseloop needs Reactor Netty 1.3 or later, but the class path has %s. Import reactor-bom 2025.0.0 or later.%n%s"
              .formatted(version, NettyVersion.CURE_FOR_BOOT_3));
    }
  }

  private static void activate(Choice choice) {
    if (SLOTS.isEmpty()) {
      SLOTS.addAll(findSlots());
    }
    active = choice;
    SLOTS.forEach(slot -> slot.take(choice));
  }

  private static void restore() {
    active = null;
    SLOTS.forEach(Slot::giveBack);
  }

  private static List<Slot> findSlots() {
    List<Slot> slots = new ArrayList<>();
    slots.add(
        new Slot(
            PrivateMember.UDP_GLOBAL.get(null),
            UdpResources::get,
            (loops, former) -> new UdpResources(loops) {},
            UdpResources::shutdown,
            Choice::udp));
    slots.add(
        new Slot(
            PrivateMember.TCP_GLOBAL.get(null),
            TcpResources::get,
            withPoolLikeFormer((loops, pool) -> new TcpResources(loops, pool) {}),
            TcpResources::disposeLoopsAndConnections,
            Choice::tcp));
    if (hasHttp()) {
      slots.add(Http.slot());
    }
    return slots;
  }

  /** HTTP is a jar of its own. */
  private static boolean hasHttp() {
    ClassLoader loader = LoopResources.class.getClassLoader();
    return loader.getResource("reactor/netty/http/HttpResources.class") != null;
  }

  private static BiFunction<LoopResources, LoopResources, LoopResources> withPoolLikeFormer(
      BiFunction<LoopResources, ConnectionProvider, LoopResources> constructor) {
    return (loops, former) -> {
      ConnectionProvider pool = (ConnectionProvider) former;
      ConnectionProvider.Builder settings = pool.mutate();
      return constructor.apply(loops, settings == null ? pool : settings.build());
    };
  }

  /** Whether the user has given this global loops of their own, say for more threads. */
  private static boolean hasUsersLoops(LoopResources global) {
    LoopResources loops =
        (global instanceof UdpResources ? PrivateMember.UDP_LOOPS : PrivateMember.TCP_LOOPS)
            .get(global);
    return loops instanceof Slot.View view
        ? view.foundUsersLoops
        : !loops.toString().matches(".*\\{prefix=(reactor-http|reactor-tcp|udp),.*");
  }

  private static final class Http {
    static Slot slot() {
      return new Slot(
          PrivateMember.HTTP_GLOBAL.get(null),
          HttpResources::get,
          withPoolLikeFormer(PrivateMember.NEW_HTTP_GLOBAL.get(null)),
          HttpResources::disposeLoopsAndConnections,
          Choice::http);
    }
  }

  /** One protocol's global resources. Nested installs share one replacement, and so its pool. */
  private static final class Slot {
    private final AtomicReference<@Nullable LoopResources> global;
    private final Supplier<LoopResources> getOrCreate;
    private final BiFunction<LoopResources, LoopResources, LoopResources> successor;
    private final Runnable disposeGlobal;
    private final Function<Choice, LoopResources> pick;
    private @Nullable LoopResources former;
    private volatile @Nullable LoopResources ours;

    Slot(
        AtomicReference<@Nullable LoopResources> global,
        Supplier<LoopResources> getOrCreate,
        BiFunction<LoopResources, LoopResources, LoopResources> successor,
        Runnable disposeGlobal,
        Function<Choice, LoopResources> pick) {
      this.global = global;
      this.getOrCreate = getOrCreate;
      this.successor = successor;
      this.disposeGlobal = disposeGlobal;
      this.pick = pick;
    }

    void take(Choice choice) {
      LoopResources found = getOrCreate.get();
      if (found == ours || (!choice.replacesUsers() && hasUsersLoops(found))) {
        return;
      }
      former = found;
      ours = successor.apply(new View(found), found);
      global.set(ours);
    }

    /** Whatever the user has set in the meantime stays. */
    void giveBack() {
      if (ours != null && global.get() == ours) {
        disposeGlobal.run();
        global.compareAndSet(null, former);
      }
      former = null;
      ours = null;
    }

    /**
     * The loops of the latest install. A server or client that keeps it after the undo gets the
     * former loops.
     */
    private final class View extends ForwardingResources {
      private final LoopResources found;
      private final boolean foundUsersLoops;

      View(LoopResources found) {
        this.found = found;
        foundUsersLoops = hasUsersLoops(found);
      }

      @Override
      protected LoopResources target() {
        Choice choice = active;
        return choice == null || (foundUsersLoops && !choice.replacesUsers())
            ? found
            : pick.apply(choice);
      }

      /** Spring's factory clears the global when its context stops, so this puts ours back. */
      @Override
      public Mono<Void> disposeLater(Duration quietPeriod, Duration timeout) {
        if (active == null) {
          return Mono.empty();
        }
        global.compareAndSet(null, ours);
        return target().disposeLater(quietPeriod, timeout);
      }
    }
  }
}
