package io.phaseloop.reactor.internal;

import io.phaseloop.internal.engine.NettyVersion;
import io.phaseloop.internal.support.Installs;
import java.lang.reflect.Field;
import java.lang.reflect.InaccessibleObjectException;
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
  /** The defaults to be, and whether they also replace loops that the user has made the default. */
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
    Function<LoopResources, LoopResources> newUdp = read(UdpResources.class, "ON_UDP_NEW");
    List<Slot> slots = new ArrayList<>();
    slots.add(
        new Slot(
            read(UdpResources.class, "udpResources"),
            UdpResources::get,
            (loops, former) -> newUdp.apply(loops),
            UdpResources::shutdown,
            Choice::udp));
    slots.add(
        new Slot(
            read(TcpResources.class, "tcpResources"),
            TcpResources::get,
            withPoolLikeFormer(read(TcpResources.class, "ON_TCP_NEW")),
            TcpResources::disposeLoopsAndConnections,
            Choice::tcp));
    // HTTP is a jar of its own.
    if (LoopResources.class.getClassLoader().getResource("reactor/netty/http/HttpResources.class")
        != null) {
      slots.add(Http.slot());
    }
    return slots;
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
    Class<?> owner = global instanceof UdpResources ? UdpResources.class : TcpResources.class;
    LoopResources loops = read(owner, "defaultLoops", global);
    return loops instanceof Slot.View view
        ? view.foundUsersLoops
        : !loops.toString().matches(".*\\{prefix=(reactor-http|reactor-tcp|udp),.*");
  }

  @SuppressWarnings("TypeParameterUnusedInFormals") // The field has that type.
  private static <T> T read(Class<?> owner, String name) {
    return read(owner, name, null);
  }

  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // The field has that type.
  private static <T> T read(Class<?> owner, String name, @Nullable Object holder) {
    try {
      Field field = owner.getDeclaredField(name);
      field.setAccessible(true);
      return (T) field.get(holder);
    } catch (ReflectiveOperationException | InaccessibleObjectException e) {
      throw new IllegalStateException(
          "The global resources of this version of Reactor Netty cannot be replaced. Pass"
              + " LoopNetty.resources(loops) to runOn, or under Spring Boot set it on a"
              + " ReactorResourceFactory bean",
          e);
    }
  }

  private static final class Http {
    static Slot slot() {
      return new Slot(
          read(HttpResources.class, "httpResources"),
          HttpResources::get,
          withPoolLikeFormer(read(HttpResources.class, "ON_HTTP_NEW")),
          HttpResources::disposeLoopsAndConnections,
          Choice::http);
    }
  }

  /** One protocol's global. It is filled once for all installs, so that they share its pool. */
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

    /** It outlives the undo in whatever kept it, and then leads to the former loops. */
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

      /** Spring's factory empties the global when it stops. The install holds. */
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
