package io.phaseloop.tck.order;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.phaseloop.AggregateException;
import io.phaseloop.Event;
import io.phaseloop.EventEmitter;
import io.phaseloop.Immediate;
import io.phaseloop.Loop;
import io.phaseloop.LoopBuilder;
import io.phaseloop.Outcome;
import io.phaseloop.Promise;
import io.phaseloop.Resolvers;
import io.phaseloop.ThrowingFunction;
import io.phaseloop.Timer;
import io.phaseloop.crypto.Crypto;
import io.phaseloop.fs.Fs;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Translates one scenario's ops into calls of the public API. It belongs to the loop's thread;
 * another stops it by failing its result.
 */
final class Interpreter {
  private static final Path ANY_FILE = Path.of(System.getProperty("java.home"));

  private final List<String> trace = new ArrayList<>();
  private final Map<String, Object> handles = new HashMap<>();
  private final Map<String, Promise<?>> promises = new HashMap<>();
  private final Map<String, Resolvers<Object>> resolvers = new HashMap<>();
  private final Map<String, Event<Void>> events = new HashMap<>();
  private final Map<String, Consumer<Void>> listeners = new HashMap<>();
  private final EventEmitter emitter = new EventEmitter();
  private final CompletableFuture<List<String>> result;
  private final Runnable beforeEachOp;

  Interpreter(CompletableFuture<List<String>> result, Runnable beforeEachOp) {
    this.result = result;
    this.beforeEachOp = beforeEachOp;
  }

  /** Runs the main script on a new loop on this thread, and completes the result. */
  void runMain(LoopBuilder options, Consumer<Loop> setUp, List<Op> main) {
    try {
      options.run(
          loop -> {
            // Ends a loop whose scenario has failed, here or by a time limit.
            var unused = result.whenComplete((labels, error) -> stop(loop));
            setUp.accept(loop);
            run(main, null);
          });
    } catch (Thrown | AggregateException uncaught) {
      // A legitimate ending, which the trace shows.
    } catch (RuntimeException | Error e) {
      fail(e);
    }
    result.complete(trace);
  }

  @SuppressWarnings(
      "FutureReturnValueIgnored") // Unlike close(), it does not wait for a stuck loop.
  private static void stop(Loop loop) {
    loop.asNetty().shutdownGracefully(0, 0, SECONDS);
  }

  private void fail(Throwable error) {
    result.completeExceptionally(
        error instanceof ScenarioException
            ? error
            : new ScenarioException(error.toString(), error));
  }

  /** Runs a callback, and gives the promise of its {@code return} op if it has one. */
  private @Nullable Promise<?> run(List<Op> ops, @Nullable Object argument) {
    try {
      // Once the scenario has failed callbacks do nothing, which also ends endless ticks.
      for (int i = 0; i < ops.size() && !result.isDone(); i++) {
        Op op = ops.get(i);
        beforeEachOp.run();
        if (op.name().equals("return")) {
          return promise(op, op.text(1));
        }
        perform(Loop.current(), op, argument);
      }
    } catch (Thrown scripted) {
      throw scripted;
    } catch (RuntimeException | StackOverflowError e) {
      // Not thrown on: the scenario's own listeners would swallow it.
      fail(e);
    }
    return null;
  }

  private void perform(Loop loop, Op op, @Nullable Object argument) {
    switch (op.name()) {
      case "log" -> trace.add(op.text(1));
      case "logArg" -> trace.add(op.text(1) + "=" + show(argument));
      case "busy" -> busy(op.millis(1));
      case "throw" -> throw new Thrown(op.text(1));
      case "nextTick" -> loop.nextTick(task(op.ops(1)));
      case "microtask" -> loop.queueMicrotask(task(op.ops(1)));
      case "timeout" -> handles.put(op.text(1), loop.setTimeout(task(op.ops(3)), op.millis(2)));
      case "interval" -> handles.put(op.text(1), new Interval(loop, op).timer);
      case "immediate" -> handles.put(op.text(1), loop.setImmediate(task(op.ops(2))));
      case "clear" -> onHandle(op, Timer::cancel, Immediate::cancel);
      case "ref" -> onHandle(op, Timer::ref, Immediate::ref);
      case "unref" -> onHandle(op, Timer::unref, Immediate::unref);
      case "refresh" ->
          onHandle(
              op,
              Timer::refresh,
              immediate -> {
                throw op.malformed("an immediate cannot be refreshed");
              });
      case "fs" -> whenDone(loop, Fs.stat(ANY_FILE), op.ops(1));
      case "crypto" ->
          whenDone(
              loop,
              Crypto.pbkdf2("password".getBytes(UTF_8), "salt".getBytes(UTF_8), 1, 32, "sha256"),
              op.ops(1));
      case "close" -> loop.onPrepare(() -> {}).close(task(op.ops(1)));
      case "promise" -> {
        Resolvers<Object> pending = Promise.withResolvers();
        bind(op, pending.promise());
        resolvers.put(op.text(1), pending);
      }
      case "resolve" -> resolversOf(op).resolve(op.text(1));
      case "reject" -> resolversOf(op).reject(new Thrown(op.text(1)));
      case "resolveWith" -> resolversOf(op).resolveWith(promise(op, op.text(2)));
      case "then", "catch", "finally" -> bind(op, react(op));
      case "async" -> bind(op, Promise.async(() -> runAsync(op)));
      case "all" -> bind(op, Promise.all(inputs(op)));
      case "race" -> bind(op, Promise.race(inputs(op)));
      case "any" -> bind(op, Promise.any(inputs(op)));
      case "allSettled" -> bind(op, Promise.allSettled(inputs(op)));
      case "on" -> emitter.on(event(op), newListener(op));
      case "once" -> emitter.once(event(op), newListener(op));
      case "off" ->
          Optional.ofNullable(listeners.get(op.text(2)))
              .ifPresent(listener -> emitter.off(event(op), listener));
      case "emit" -> emitter.emit(event(op));
      case "onUncaught" -> loop.onUncaughtException(callback(op.ops(1)));
      case "onUnhandled" -> loop.onUnhandledRejection(callback(op.ops(1)));
      case "onExit" -> loop.onExit(this.<Integer>callback(op.ops(1))::accept);
      case "onBeforeExit" -> {
        AtomicInteger callsLeft = new AtomicInteger(op.count(1));
        Runnable body = task(op.ops(2));
        loop.onBeforeExit(
            () -> {
              if (callsLeft.getAndDecrement() > 0) {
                body.run();
              }
            });
      }
      default -> throw op.malformed("unknown op");
    }
  }

  /**
   * The body of {@code ["async", out, ops]}, which returns {@code out}. Among its ops, {@code
   * ["await", label, p]} logs {@code label=value} or throws the reason, and {@code tryAwait} logs a
   * reason as {@code label!reason}.
   */
  private String runAsync(Op function) throws Exception {
    for (Op op : function.ops(2)) {
      boolean catches = op.name().equals("tryAwait");
      if (!catches && !op.name().equals("await")) {
        run(List.of(op), null);
        continue;
      }
      Promise<Object> awaited = promise(op, op.text(2));
      try {
        Object value = awaited.await();
        trace.add(op.text(1) + "=" + show(value));
      } catch (Exception reason) {
        if (!catches) {
          throw reason;
        }
        trace.add(op.text(1) + "!" + show(reason));
      }
    }
    return function.text(1);
  }

  private Runnable task(List<Op> ops) {
    return () -> run(ops, null);
  }

  private <T> Consumer<T> callback(List<Op> ops) {
    return argument -> run(ops, argument);
  }

  private void busy(Duration time) {
    long endNanos = System.nanoTime() + time.toNanos();
    for (long leftNanos; !result.isDone() && (leftNanos = endNanos - System.nanoTime()) > 0; ) {
      LockSupport.parkNanos(Math.min(leftNanos, 10_000_000));
    }
  }

  private void onHandle(Op op, Consumer<Timer> onTimer, Consumer<Immediate> onImmediate) {
    Object handle = handles.get(op.text(1));
    if (handle instanceof Timer timer) {
      onTimer.accept(timer);
    } else if (handle instanceof Immediate immediate) {
      onImmediate.accept(immediate);
    }
  }

  /**
   * Node's completion is a plain callback, whose ticks run before its microtasks. Ours is a
   * promise, whose callback is itself a microtask; a tick queued from there is followed as Node's.
   */
  private void whenDone(Loop loop, Promise<?> job, List<Op> ops) {
    job.whenSettled(value -> loop.nextTick(task(ops)), this::fail);
  }

  /** Returning a promise takes another method than returning a value, which the ops tell. */
  private Promise<?> react(Op op) {
    String out = op.text(1);
    Promise<Object> source = promise(op, op.text(2));
    List<Op> ops = op.ops(3);
    if (ops.stream().anyMatch(step -> step.name().equals("return"))) {
      ThrowingFunction<Object, Promise<?>> body =
          argument -> Objects.requireNonNullElseGet(run(ops, argument), Promise::resolve);
      return switch (op.name()) {
        case "then" -> source.thenCompose(body);
        case "catch" -> source.catchCompose(body);
        default -> source.finallyCompose(() -> body.apply(out));
      };
    }
    ThrowingFunction<Object, Object> body =
        argument -> {
          run(ops, argument);
          return out;
        };
    return switch (op.name()) {
      case "then" -> source.then(body);
      case "catch" -> source.catchError(body);
      default -> source.andFinally(task(ops)::run);
    };
  }

  private void bind(Op op, Promise<?> promise) {
    promises.put(op.text(1), promise);
    resolvers.remove(op.text(1));
  }

  @SuppressWarnings("unchecked") // A promise only hands its value out.
  private Promise<Object> promise(Op op, String name) {
    Promise<?> promise = promises.get(name);
    if (promise == null) {
      throw op.malformed("no promise is named " + name);
    }
    return (Promise<Object>) promise;
  }

  private List<Promise<Object>> inputs(Op op) {
    return op.names(2).stream().map(name -> promise(op, name)).toList();
  }

  private Resolvers<Object> resolversOf(Op op) {
    Resolvers<Object> found = resolvers.get(op.text(1));
    if (found == null) {
      throw op.malformed("no promise op has made " + op.text(1));
    }
    return found;
  }

  private Event<Void> event(Op op) {
    return events.computeIfAbsent(op.text(1), Event::named);
  }

  private Consumer<Void> newListener(Op op) {
    Consumer<Void> listener = callback(op.ops(3));
    listeners.put(op.text(2), listener);
    return listener;
  }

  private static String show(@Nullable Object value) {
    if (value instanceof List<?> list) {
      return list.stream().map(Interpreter::show).collect(Collectors.joining(",", "[", "]"));
    }
    if (value instanceof AggregateException aggregate) {
      return show(aggregate.errors());
    }
    if (value instanceof Throwable error) {
      // The one error that a scenario can get from the runtime itself, in V8's words.
      return "A promise cannot wait for itself".equals(error.getMessage())
          ? "Chaining cycle detected for promise #<Promise>"
          : String.valueOf(error.getMessage());
    }
    if (value instanceof Outcome.Fulfilled<?> fulfilled) {
      return "+" + show(fulfilled.value());
    }
    if (value instanceof Outcome.Rejected<?> rejected) {
      return "-" + show(rejected.reason());
    }
    return String.valueOf(value);
  }

  /** An interval that clears itself at the start of its last run. */
  private final class Interval {
    final Timer timer;
    private final List<Op> ops;
    private int runsLeft;

    Interval(Loop loop, Op op) {
      runsLeft = op.count(3);
      ops = op.ops(4);
      timer = loop.setInterval(this::fire, op.millis(2));
    }

    private void fire() {
      if (--runsLeft == 0) {
        timer.cancel();
      }
      run(ops, null);
    }
  }

  /** An error that the scenario asked for. */
  private static final class Thrown extends RuntimeException {
    private static final long serialVersionUID = 1L;

    Thrown(String label) {
      super(label);
    }
  }
}
