package io.phaseloop.faults;

import static java.time.Duration.ofMillis;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.phaseloop.AbortSignal;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.Registration;
import io.phaseloop.Resolvers;
import io.phaseloop.faults.Scene.Kind;
import io.phaseloop.fs.FileReadStream;
import io.phaseloop.fs.FileWriteStream;
import io.phaseloop.fs.Fs;
import io.phaseloop.internal.util.Throwables;
import io.phaseloop.process.ChildProcess;
import io.phaseloop.process.Command;
import io.phaseloop.process.Worker;
import io.phaseloop.stream.Callback;
import io.phaseloop.stream.HighWaterMark;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.stream.TransformStream;
import io.phaseloop.stream.WritableStream;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.provider.Arguments;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;

/** Every kind of callback that the library calls, apart from those of sockets and signals. */
final class CallbackKinds {
  private final Map<String, Kind> kinds = new LinkedHashMap<>();

  private CallbackKinds() {}

  static Stream<Arguments> all() {
    CallbackKinds all = new CallbackKinds();
    all.phases();
    all.promisesAndJobs();
    all.errorHandlers();
    all.streamListeners();
    all.streamMethods();
    all.bridge();
    all.modules();
    return all.kinds.entrySet().stream().map(kind -> argumentSet(kind.getKey(), kind.getValue()));
  }

  private void add(String name, Kind kind) {
    kinds.put(name, kind);
  }

  private void queued(String name, BiConsumer<Loop, Runnable> queue) {
    add(
        name,
        s -> {
          queue.accept(s.loop, s::strike);
          return s.until(() -> {});
        });
  }

  private void phases() {
    add("timeout", s -> s.until(s.loop.setTimeout(s::strike, ofMillis(1))::cancel));
    add("interval", s -> s.until(s.loop.setInterval(s::strike, ofMillis(1))::cancel));
    add("immediate", s -> s.until(s.loop.setImmediate(s::strike)::cancel));
    add("idle hook", s -> s.until(s.loop.onIdle(s::strike)::close));
    add("prepare hook", s -> s.until(s.loop.onPrepare(s::strike)::close));
    queued("close callback", (loop, callback) -> loop.onIdle(() -> {}).close(callback));
    queued("task", Loop::execute);
    queued("Netty task", (loop, callback) -> loop.asNetty().execute(callback));
    queued("tick", Loop::nextTick);
    queued("microtask", Loop::queueMicrotask);
    add(
        "Netty timer",
        s -> {
          Resolvers<Void> done = Promise.withResolvers();
          s.loop
              .asNetty()
              .schedule(() -> s.strike(), 1, MILLISECONDS)
              .addListener(
                  timer -> {
                    if (timer.isSuccess()) {
                      done.resolve(null);
                    } else {
                      done.reject(timer.cause());
                    }
                  });
          return done.promise();
        });
    add(
        "abort listener",
        s -> s.until(AbortSignal.timeout(ofMillis(1)).onAbort(s::strike)::remove));
  }

  private void promisesAndJobs() {
    add("then", s -> Promise.resolve(1).then(s::strike));
    add("thenCompose", s -> Promise.resolve().thenCompose(done -> s.strike(Promise.resolve())));
    add("catchError", s -> Promise.reject(s.cause).catchError(s::strike));
    add("andFinally", s -> Promise.resolve().andFinally(s::strike));
    add(
        "whileTrue",
        s ->
            Promise.whileTrue(
                () -> !s.struck.isDone(), () -> s.loop.immediate().thenRun(s::strike)));
    add("pool job", s -> s.loop.pool().cpu().run(s::strike));
    add("pool job's outcome", s -> s.loop.pool().cpu().run(() -> {}).thenRun(s::strike));
  }

  private void errorHandlers() {
    add(
        "onUncaughtException",
        s -> {
          s.loop.setImmediate(
              () -> {
                throw s.cause;
              });
          return s.until(onlyOnce(s.loop::onUncaughtException, s));
        });
    add(
        "onUncaughtException, for a tick",
        s -> {
          s.loop.nextTick(
              () -> {
                throw s.cause;
              });
          return s.until(onlyOnce(s.loop::onUncaughtException, s));
        });
    add(
        "onUnhandledRejection",
        s -> {
          Promise.reject(s.cause);
          return s.until(onlyOnce(s.loop::onUnhandledRejection, s));
        });
    add(
        "onRejectionHandled",
        s -> {
          Registration quiet = s.loop.onUnhandledRejection(reason -> {});
          Promise<Object> late = Promise.reject(s.cause);
          s.loop.setImmediate(
              () -> {
                quiet.remove();
                late.catchError(reason -> reason);
              });
          return s.until(onlyOnce(s.loop::onRejectionHandled, s));
        });
  }

  private static Runnable onlyOnce(Function<Consumer<Throwable>, Registration> event, Scene s) {
    Registration[] own = new Registration[1];
    own[0] =
        event.apply(
            error -> {
              own[0].remove();
              s.strike();
            });
    return own[0]::remove;
  }

  /** The callback is set on one end of a pipe from file to file. */
  private void piped(String name, Listening listening) {
    add(
        name,
        s -> {
          FileReadStream source = s.source();
          FileWriteStream sink = s.sink();
          listening.add(source, sink, s);
          return source.pipeTo(sink);
        });
  }

  private interface Listening {
    void add(FileReadStream source, FileWriteStream sink, Scene s);
  }

  private void streamListeners() {
    piped("onOpen of a source", (source, sink, s) -> source.onOpen(s::strike));
    piped("onOpen of a sink", (source, sink, s) -> sink.onOpen(s::strike));
    piped("onData", (source, sink, s) -> source.onData(s::strike));
    piped("onResume", (source, sink, s) -> source.onResume(s::strike));
    piped("onEnd", (source, sink, s) -> source.onEnd(s::strike));
    piped("onFinish", (source, sink, s) -> sink.onFinish(s::strike));
    piped("onClose", (source, sink, s) -> source.onClose(s::strike));
    piped("write callback", (source, sink, s) -> sink.write(bytes(), s::strike));
    piped(
        "onDrain",
        (source, sink, s) -> {
          sink.onDrain(s::strike);
          sink.write(bytes());
        });
    piped(
        "onPause",
        (source, sink, s) -> {
          source.onPause(s::strike);
          source.onData(
              chunk -> {
                source.pause();
                source.resume();
              });
        });
    piped(
        "onError",
        (source, sink, s) -> {
          sink.onError(s::strike);
          sink.onOpen(() -> source.destroy(s.cause));
        });
    piped(
        "onDiscard",
        (source, sink, s) -> {
          sink.onDiscard(s::strike);
          sink.cork();
          sink.write(bytes());
          sink.onOpen(() -> sink.destroy(s.cause));
        });
    piped(
        "onUnpipe",
        (source, sink, s) -> {
          sink.onUnpipe(s::strike);
          sink.onOpen(source::unpipe);
        });
    add(
        "end callback",
        s -> {
          FileWriteStream sink = s.sink();
          Callback ended = s::strike;
          sink.end(ended);
          return sink.finished();
        });
    add(
        "onReadable",
        s -> {
          FileReadStream source = s.source();
          source.onReadable(s::strike);
          source.onError(error -> {});
          return Promise.from(s.struck)
              .thenCompose(struck -> s.loop.immediate())
              .thenRun(
                  () -> {
                    if (source.error() != null) {
                      throw Throwables.unchecked(source.error());
                    }
                  });
        });
  }

  private void streamMethods() {
    add(
        "iterator",
        s ->
            s.own(ReadableStream.from(() -> Stream.of(bytes()).map(s::strike).iterator()))
                .pipeTo(s.sink()));
    add(
        "generate",
        s ->
            s.own(ReadableStream.<ByteBuffer>generate(() -> s.strike(Promise.resolve(null))))
                .pipeTo(s.sink()));
    add("sink's function", s -> s.source().pipeTo(s.own(WritableStream.<ByteBuffer>of(s::strike))));
    for (String method : List.of("weigher", "doTransform", "whenRoom", "doFlush", "doDestroy")) {
      add(
          method,
          s -> {
            Consumer<String> at =
                reached -> {
                  if (reached.equals(method)) {
                    s.strike();
                  }
                };
            return s.source().pipeThrough(s.own(new Stage(at))).pipeTo(s.sink());
          });
    }
  }

  private void bridge() {
    for (String signal : List.of("onSubscribe", "onNext", "onComplete", "onError")) {
      add(
          "subscriber's " + signal,
          s -> {
            FileReadStream source = s.source();
            if (signal.equals("onError")) {
              source.onOpen(() -> source.destroy(s.cause));
            }
            source.toPublisher().subscribe(new Consumption(signal, s));
            return s.until(() -> {});
          });
    }
    for (String call : List.of("subscribe", "request", "cancel")) {
      add(
          "publisher's " + call,
          s -> {
            FileWriteStream sink = s.sink();
            sink.onOpen(() -> sink.destroy(s.cause));
            return sink.pipeFrom(new Supply(call, s));
          });
      add(
          "publisher's " + call + ", for a readable stream",
          s -> {
            FileWriteStream sink = s.sink();
            sink.onOpen(() -> sink.destroy(s.cause));
            return s.own(ReadableStream.from(new Supply(call, s))).pipeTo(sink);
          });
    }
  }

  private void modules() {
    add("withFile", s -> Fs.withFile(s.file, file -> s.strike(file.size())));
    add(
        "walk's handler",
        s -> s.own(Fs.walk(s.file.resolveSibling("missing"), s::strike)).toList());
    add(
        "worker's main",
        s -> {
          Worker<Object, Object> worker = s.own(Worker.start("worker", s::strike));
          return worker.toList();
        });
    add(
        "worker's onExit",
        s -> {
          Worker<Object, Object> worker = s.own(Worker.start("worker", port -> {}));
          worker.onExit(code -> s.strike());
          return worker.toList();
        });
    if (!OS.WINDOWS.isCurrentOs()) {
      child("child's onSpawn", "true", (child, s) -> child.onSpawn(s::strike));
      child("child's onExit", "true", (child, s) -> child.onExit(s::strike));
      child("child's onClose", "true", (child, s) -> child.onClose(s::strike));
      child("child's onError", "./no-such-program", (child, s) -> child.onError(s::strike));
    }
  }

  private void child(String name, String program, BiConsumer<ChildProcess, Scene> listening) {
    add(
        name,
        s -> {
          ChildProcess child = s.spawn(Command.of(program));
          listening.accept(child, s);
          return child.closed();
        });
  }

  private static ByteBuffer bytes() {
    return ByteBuffer.allocate(100);
  }

  private static final class Stage extends TransformStream<ByteBuffer, ByteBuffer> {
    private final Consumer<String> at;

    Stage(Consumer<String> at) {
      super(
          HighWaterMark.weighed(
              16,
              chunk -> {
                at.accept("weigher");
                return 16;
              }),
          HighWaterMark.bytes(16));
      this.at = at;
    }

    @Override
    protected void doTransform(ByteBuffer chunk, Callback done) {
      at.accept("doTransform");
      push(chunk);
      whenRoom(
          () -> {
            at.accept("whenRoom");
            done.done();
          });
    }

    @Override
    protected void doFlush(Callback done) {
      at.accept("doFlush");
      done.done();
    }

    @Override
    protected void doDestroy(Throwable error, Callback done) {
      at.accept("doDestroy");
      done.done();
    }
  }

  private record Consumption(String signal, Scene scene) implements Subscriber<Object> {
    private void at(String reached) {
      if (reached.equals(signal)) {
        scene.strike();
      }
    }

    @Override
    public void onSubscribe(Subscription subscription) {
      subscription.request(Long.MAX_VALUE);
      at("onSubscribe");
    }

    @Override
    public void onNext(Object chunk) {
      at("onNext");
    }

    @Override
    public void onError(Throwable error) {
      at("onError");
    }

    @Override
    public void onComplete() {
      at("onComplete");
    }
  }

  /** It never emits. */
  private record Supply(String call, Scene scene) implements Publisher<ByteBuffer>, Subscription {
    private void at(String reached) {
      if (reached.equals(call)) {
        scene.strike();
      }
    }

    @Override
    public void subscribe(Subscriber<? super ByteBuffer> subscriber) {
      subscriber.onSubscribe(this);
      at("subscribe");
    }

    @Override
    public void request(long n) {
      at("request");
    }

    @Override
    public void cancel() {
      at("cancel");
    }
  }
}
