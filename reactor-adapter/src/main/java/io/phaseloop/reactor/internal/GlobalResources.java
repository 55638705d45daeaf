package io.phaseloop.reactor.internal;

import io.phaseloop.adapter.Installs;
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
  private record Choice(LoopResources http, LoopResources others) {}

  private static final Installs<Choice> INSTALLS =
      new Installs<>(GlobalResources::activate, GlobalResources::restore);

  /** Guarded by {@link #INSTALLS}. */
  private static final List<Slot> SLOTS = new ArrayList<>();

  /** Written under {@link #INSTALLS}, and read by whoever binds or connects. */
  private static volatile @Nullable Choice active;

  private GlobalResources() {}

  /** Makes these the defaults: one for HTTP, the other for TCP and UDP. */
  public static Disposable install(LoopResources http, LoopResources others) {
    Runnable undo = INSTALLS.push(new Choice(http, others));
    return Disposables.composite(undo::run);
  }

  private static void activate(Choice choice) {
    if (SLOTS.isEmpty()) {
      SLOTS.addAll(findSlots());
    }
    active = choice;
    SLOTS.forEach(Slot::take);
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
            Choice::others));
    slots.add(
        new Slot(
            read(TcpResources.class, "tcpResources"),
            TcpResources::get,
            withPoolLikeFormer(read(TcpResources.class, "ON_TCP_NEW")),
            TcpResources::disposeLoopsAndConnections,
            Choice::others));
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

  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // The field has that type.
  private static <T> T read(Class<?> owner, String name) {
    try {
      Field field = owner.getDeclaredField(name);
      field.setAccessible(true);
      return (T) field.get(null);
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

    void take() {
      LoopResources found = getOrCreate.get();
      if (found == ours) {
        return;
      }
      // The view outlives the undo in whatever kept it, and then leads to the former loops.
      LoopResources view =
          new ForwardingResources() {
            @Override
            protected LoopResources target() {
              Choice choice = active;
              return choice == null ? found : pick.apply(choice);
            }

            /** Spring's stock factory empties the global when it stops. The install holds. */
            @Override
            public Mono<Void> disposeLater(Duration quietPeriod, Duration timeout) {
              if (active != null) {
                global.compareAndSet(null, ours);
              }
              return Mono.empty();
            }
          };
      former = found;
      ours = successor.apply(view, found);
      global.set(ours);
    }

    /** Whatever the user has set in the meantime stays. */
    void giveBack() {
      if (global.get() == ours) {
        disposeGlobal.run();
        global.compareAndSet(null, former);
      }
      former = null;
      ours = null;
    }
  }
}
