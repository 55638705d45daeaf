package io.phaseloop.faults;

import static java.time.Duration.ofMillis;

import io.phaseloop.AbortController;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.Registration;
import io.phaseloop.fs.FileReadStream;
import io.phaseloop.fs.FileWriteStream;
import io.phaseloop.fs.Fs;
import io.phaseloop.http.Http;
import io.phaseloop.http.HttpServer;
import io.phaseloop.net.Net;
import io.phaseloop.net.Server;
import io.phaseloop.net.Socket;
import io.phaseloop.process.ChildProcess;
import io.phaseloop.process.Command;
import io.phaseloop.process.Signal;
import io.phaseloop.process.Signals;
import io.phaseloop.process.Worker;
import io.phaseloop.stream.HighWaterMark;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.stream.WritableStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntConsumer;
import java.util.function.Supplier;

/** Every method that returns a {@link Registration}, with a way to make its event happen once. */
final class ListenerSources {
  /**
   * An event source on the current loop.
   *
   * @param adder passes null on as null
   * @param fire null if a test cannot cause the event in its own JVM
   */
  record Source(Function<Runnable, Registration> adder, Runnable fire) {
    Registration add(Runnable listener) {
      return adder.apply(listener);
    }
  }

  private static final String HOST = "127.0.0.1";

  final Map<String, Supplier<Source>> byMethod = new LinkedHashMap<>();

  /** The failure behind the error events. */
  final RuntimeException cause = new IllegalStateException("the source's own failure");

  ListenerSources(Supplier<Path> file) {
    loops();
    streams();
    files(file);
    servers();
    processes();
  }

  private <S> void add(
      String method,
      Supplier<S> make,
      BiFunction<S, Runnable, Registration> add,
      Consumer<S> fire) {
    byMethod.put(
        method,
        () -> {
          S source = make.get();
          return new Source(
              listener -> add.apply(source, listener),
              fire == null ? null : () -> fire.accept(source));
        });
  }

  private void loops() {
    add(
        "Loop.onUncaughtException",
        Loop::current,
        (loop, l) -> loop.onUncaughtException(one(l)),
        loop -> Promise.reject(cause));
    add(
        "Loop.onUnhandledRejection",
        Loop::current,
        (loop, l) -> loop.onUnhandledRejection(one(l)),
        loop -> Promise.reject(cause));
    add(
        "Loop.onRejectionHandled",
        Loop::current,
        (loop, l) -> loop.onRejectionHandled(one(l)),
        loop -> {
          loop.onUnhandledRejection(reason -> {});
          Promise<Object> late = Promise.reject(cause);
          loop.setImmediate(() -> late.catchError(reason -> reason));
        });
    add("Loop.onBeforeExit", Loop::current, Loop::onBeforeExit, loop -> {});
    add("Loop.onExit", Loop::current, (loop, l) -> loop.onExit(code(l)), loop -> {});
    add(
        "AbortSignal.onAbort",
        AbortController::new,
        (controller, l) -> controller.signal().onAbort(one(l)),
        AbortController::abort);
  }

  private void streams() {
    Supplier<ReadableStream<String>> source = () -> ReadableStream.from(List.of("a"));
    add("AbstractStream.onError", source, (s, l) -> s.onError(one(l)), s -> s.destroy(cause));
    add("AbstractStream.onClose", source, ReadableStream::onClose, ReadableStream::destroy);
    add("ReadableStream.onData", source, (s, l) -> s.onData(one(l)), s -> {});
    add("ReadableStream.onEnd", source, ReadableStream::onEnd, ReadableStream::resume);
    add("ReadableStream.onReadable", Pushed::new, Pushed::onReadable, Pushed::pushOne);
    add("ReadableStream.onResume", Pushed::new, Pushed::onResume, Pushed::resume);
    add(
        "ReadableStream.onPause",
        Pushed::new,
        Pushed::onPause,
        s -> {
          s.resume();
          s.onResume(s::pause);
        });
    add("AbstractStream.onDiscard", Pushed::new, (s, l) -> s.onDiscard(one(l)), Pushed::dropOne);
    add(
        "ReadableStream.onDiscardInPipeline",
        Pushed::new,
        (s, l) -> s.onDiscardInPipeline(one(l)),
        Pushed::dropOne);
    Supplier<WritableStream<String>> sink =
        () -> WritableStream.ofAsync(HighWaterMark.objects(1), chunk -> Promise.resolve());
    add("WritableStream.onDrain", sink, WritableStream::onDrain, s -> s.write("a"));
    add("WritableStream.onFinish", sink, WritableStream::onFinish, s -> s.end());
    add("WritableStream.onUnpipe", sink, WritableStream::onUnpipe, s -> source.get().pipeTo(s));
  }

  private void files(Supplier<Path> file) {
    add(
        "FileReadStream.onOpen",
        () -> Fs.createReadStream(file.get()),
        FileReadStream::onOpen,
        FileReadStream::resume);
    add(
        "FileWriteStream.onOpen",
        () -> Fs.createWriteStream(file.get()),
        FileWriteStream::onOpen,
        s -> s.end());
  }

  private void servers() {
    add(
        "Server.onConnection",
        () -> serving(Socket::end),
        (s, l) -> s.onConnection(l == null ? null : socket -> l.run()),
        s -> visit(s, ""));
    add(
        "Server.onConnectionError",
        () -> serving(socket -> socket.destroy(cause)),
        (s, l) -> s.onConnectionError(two(l)),
        s -> visit(s, ""));
    add(
        "Server.onDrop",
        () -> Net.createServer().setMaxConnections(0),
        (s, l) -> s.onDrop(one(l)),
        s -> visit(s, ""));
    add("Server.onClose", () -> serving(Socket::end), Server::onClose, s -> visit(s, ""));
    add("Server.onError", () -> Net.createServer(), (s, l) -> s.onError(one(l)), null);
    add(
        "HttpServer.onRequestError",
        () -> Http.createServer((request, response) -> response.destroy(cause)),
        (HttpServer s, Runnable l) -> s.onRequestError(two(l)),
        s -> visit(s, "GET / HTTP/1.0\r\n\r\n"));
    add("Socket.onConnect", ListenerSources::client, Socket::onConnect, s -> s.end());
    add(
        "Socket.onTimeout",
        () -> {
          Socket socket = client();
          socket.onTimeout(socket::destroy);
          return socket;
        },
        Socket::onTimeout,
        s -> s.onConnect(() -> s.setTimeout(ofMillis(1))));
  }

  private void processes() {
    Supplier<ChildProcess> child = () -> Command.shell("exit 0").spawn();
    add("ChildProcess.onSpawn", child, ChildProcess::onSpawn, c -> {});
    add("ChildProcess.onExit", child, (c, l) -> c.onExit(one(l)), c -> {});
    add("ChildProcess.onClose", child, (c, l) -> c.onClose(one(l)), c -> {});
    add(
        "ChildProcess.onError",
        () -> Command.of("no-such-program-here").spawn(),
        (c, l) -> c.onError(one(l)),
        c -> c.closed().catchError(error -> null));
    add(
        "Worker.onExit",
        () -> Worker.<String, String>start("worker", port -> {}),
        (w, l) -> w.onExit(code(l)),
        w -> w.resume());
    add("Signals.on", () -> Signal.SIGTERM, Signals::on, null);
  }

  private static Server serving(Consumer<Socket> handler) {
    Server server = Net.createServer();
    server.onConnection(handler::accept);
    return server;
  }

  /** Has one client send this text, and closes the server after it. */
  private static void visit(Server server, String text) {
    server
        .listen(0, HOST)
        .thenCompose(
            address -> {
              Socket client = Net.connect(address);
              client.write(text);
              client.resume();
              return client.finished().catchError(reset -> null);
            })
        .thenCompose(done -> server.close());
  }

  /** A connecting client, whose server does not keep the loop alive. */
  private static Socket client() {
    Server server = serving(socket -> socket.resume()).unref();
    server.listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    Socket client = Net.connect(server.address());
    client.resume();
    return client;
  }

  private static <T> Consumer<T> one(Runnable listener) {
    return listener == null ? null : value -> listener.run();
  }

  private static <A, B> BiConsumer<A, B> two(Runnable listener) {
    return listener == null ? null : (first, second) -> listener.run();
  }

  private static IntConsumer code(Runnable listener) {
    return listener == null ? null : code -> listener.run();
  }

  private static final class Pushed extends ReadableStream<String> {
    Pushed() {
      super(HighWaterMark.objects(4));
    }

    @Override
    protected void doRead() {}

    void pushOne() {
      push("a");
    }

    void dropOne() {
      pushOne();
      destroy();
    }
  }
}
