package io.phaseloop.faults;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.Resolvers;
import io.phaseloop.ThrowingFunction;
import io.phaseloop.fs.FileReadStream;
import io.phaseloop.fs.FileWriteStream;
import io.phaseloop.fs.Fs;
import io.phaseloop.fs.ReadOptions;
import io.phaseloop.fs.WriteOptions;
import io.phaseloop.process.ChildProcess;
import io.phaseloop.process.Command;
import io.phaseloop.stream.LoopStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** One operation, one of whose callbacks misbehaves the first time that it is called. */
final class Scene {
  /** Starts the operation, on the loop. Its outcome may carry what the callback threw. */
  interface Kind extends ThrowingFunction<Scene, Promise<?>> {}

  /** What sets off a callback that only a failure reaches. */
  final RuntimeException cause = new IllegalStateException("the first failure");

  final Path file;
  final CompletableFuture<Void> struck = new CompletableFuture<>();
  final List<String> sawInterrupt = new CopyOnWriteArrayList<>();
  final List<AtomicInteger> closes = new CopyOnWriteArrayList<>();
  private final List<Runnable> closers = new CopyOnWriteArrayList<>();
  private final List<Promise<Void>> closings = new ArrayList<>();
  private final AtomicBoolean armed = new AtomicBoolean(true);
  private final Consumer<Scene> fault;
  volatile Loop loop;

  Scene(Path file, Consumer<Scene> fault) {
    this.file = file;
    this.fault = fault;
  }

  /** Settles once the callback has been called and the operation has ended. */
  Promise<?> start(Kind kind) {
    loop = Loop.current();
    return Promise.attempt(() -> kind.apply(this))
        .andFinally(() -> look("the next promise callback"))
        .finallyCompose(() -> Promise.from(struck))
        .finallyCompose(loop::immediate)
        .andFinally(this::closeAll);
  }

  /** The callback. */
  void strike() {
    if (armed.getAndSet(false)) {
      struck.complete(null);
      fault.accept(this);
    }
  }

  <T> T strike(T result) {
    strike();
    return result;
  }

  /** Interrupts this thread, and has whatever may run next look for that. */
  void interrupt() {
    if (loop.inLoop()) {
      loop.nextTick(() -> look("a tick"));
      loop.queueMicrotask(() -> look("a microtask"));
    }
    loop.execute(() -> look("a task"));
    Thread.currentThread().interrupt();
  }

  /** Closes what the operation has open: inside the call, if this is the loop's thread. */
  void closeAll() {
    if (loop.inLoop()) {
      closers.forEach(Runnable::run);
    } else {
      loop.execute(this::closeAll);
    }
  }

  /** For a callback that is all there is to its operation. */
  Promise<?> until(Runnable closer) {
    closers.add(closer);
    return Promise.from(struck);
  }

  <S extends LoopStream> S own(S stream) {
    stream.onClose(counter());
    closers.add(stream::destroy);
    return stream;
  }

  ChildProcess spawn(Command command) {
    ChildProcess child = command.spawn();
    Runnable count = counter();
    child.onClose(status -> count.run());
    closers.add(child::kill);
    return child;
  }

  FileReadStream source() {
    return own(Fs.createReadStream(file, ReadOptions.defaults().highWaterMark(1024)));
  }

  FileWriteStream sink() {
    return own(
        Fs.createWriteStream(
            file.resolveSibling("copy"), WriteOptions.defaults().highWaterMark(16)));
  }

  /** Fulfilled when all that the operation opened has closed. */
  Promise<?> closed() {
    return Promise.all(closings);
  }

  private Runnable counter() {
    AtomicInteger count = new AtomicInteger();
    Resolvers<Void> closing = Promise.withResolvers();
    closes.add(count);
    closings.add(closing.promise());
    return () -> {
      count.incrementAndGet();
      closing.resolve(null);
    };
  }

  private void look(String where) {
    if (Thread.currentThread().isInterrupted()) {
      sawInterrupt.add(where);
    }
  }
}
