package io.phaseloop.process;

import static java.util.Objects.requireNonNull;

import io.phaseloop.Registration;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.ExternalListener;
import io.phaseloop.internal.engine.Listener;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;

/** Signals sent to this process. */
public final class Signals {
  /** The signals that have listeners, on whatever loops. Guarded by the class's lock. */
  private static final Map<Signal, Trap> TRAPS = new EnumMap<>(Signal.class);

  private Signals() {}

  /**
   * Runs a listener in the poll phase of the caller's loop each time the signal arrives, in place
   * of the JVM's shutdown. Once the signal's last listener is removed, or its loop has ended, the
   * signal does what it did before. A listener does not keep its loop alive.
   *
   * <p>A signal that the JVM was started ignoring, as under {@code nohup}, stays ignored.
   *
   * @throws IllegalArgumentException if the JVM cannot catch the signal: {@code SIGKILL}, {@code
   *     SIGHUP} on Windows, and any under {@code -Xrs}
   */
  public static Registration on(Signal signal, Runnable listener) {
    Engine engine = Engine.require("Signals.on");
    requireNonNull(signal, "signal must not be null");
    Listening listening = new Listening(engine, signal, listener);
    add(listening);
    listening.start();
    return listening;
  }

  private static synchronized void add(Listening listening) {
    TRAPS.computeIfAbsent(listening.signal, Trap::new).listeners.add(listening);
  }

  /** The lock makes a signal that comes as the trap is set wait for the first listener. */
  private static synchronized void deliver(Trap trap) {
    trap.listeners.forEach(each -> each.loop().tryExecute(each::fire));
  }

  private static synchronized void drop(Listening listening) {
    Trap trap = requireNonNull(TRAPS.get(listening.signal));
    trap.listeners.remove(listening);
    if (trap.listeners.isEmpty()) {
      TRAPS.remove(listening.signal);
      install(listening.signal, type -> trap.previous);
    }
  }

  /**
   * Sets the JVM's handler, and returns the one before. {@code sun.misc.Signal} is the only way to,
   * and is reached by reflection since naming it draws a warning that cannot be suppressed.
   */
  private static Object install(Signal signal, Function<Class<?>, Object> handlerOfType) {
    try {
      Class<?> signalType = Class.forName("sun.misc.Signal");
      Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
      Object named = signalType.getConstructor(String.class).newInstance(signal.shortName());
      return signalType
          .getMethod("handle", signalType, handlerType)
          .invoke(null, named, handlerOfType.apply(handlerType));
    } catch (InvocationTargetException e) {
      throw new IllegalArgumentException(
          "This JVM cannot listen for " + signal + ": " + e.getCause(), e);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("Signals need the JDK's module jdk.unsupported", e);
    }
  }

  /** The JVM's handler for one signal. It runs on a thread of the JVM's. */
  private static final class Trap implements Consumer<Object> {
    final List<Listening> listeners = new ArrayList<>();
    final Object previous;

    Trap(Signal signal) {
      previous = install(signal, type -> MethodHandleProxies.asInterfaceInstance(type, handle()));
    }

    @Override
    public void accept(Object signal) {
      deliver(this);
    }

    private MethodHandle handle() {
      try {
        return MethodHandles.publicLookup()
            .findVirtual(Consumer.class, "accept", MethodType.methodType(void.class, Object.class))
            .bindTo(this);
      } catch (ReflectiveOperationException e) {
        throw new LinkageError("Consumer.accept is missing", e);
      }
    }
  }

  private static final class Listening extends ExternalListener<Signal> implements Registration {
    final Signal signal;

    Listening(Engine engine, Signal signal, Runnable listener) {
      super(engine, "Signals.on", Listener.of(listener));
      this.signal = signal;
    }

    void fire() {
      if (isListening()) {
        callOrReport(signal);
      }
    }

    @Override
    protected void leaveSource() {
      drop(this);
    }
  }
}
