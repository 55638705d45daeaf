package io.phaseloop.faults;

import static java.time.Duration.ofMillis;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.phaseloop.CodedError;
import io.phaseloop.Promise;
import io.phaseloop.Transport;
import io.phaseloop.faults.Scene.Kind;
import io.phaseloop.http.Http;
import io.phaseloop.http.HttpServer;
import io.phaseloop.http.IncomingMessage;
import io.phaseloop.http.ServerResponse;
import io.phaseloop.internal.util.Throwables;
import io.phaseloop.net.Net;
import io.phaseloop.net.Server;
import io.phaseloop.net.Socket;
import io.phaseloop.net.SocketOptions;
import io.phaseloop.testing.Loopback;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.params.provider.Arguments;

/** Every kind of callback of sockets, servers and HTTP, on both ends of a connection. */
final class NetCallbackKinds {
  private static final String POST =
      "POST / HTTP/1.1\r\nHost: h\r\nConnection: close\r\nContent-Length: 2\r\n\r\n";
  private static final SocketOptions PLAIN = SocketOptions.defaults().highWaterMark(16);
  private static final ByteBuffer LARGE = ByteBuffer.allocate(256 * 1024);

  private interface Side {
    void set(Scene scene, Socket socket);
  }

  private interface Handler {
    void handle(Scene scene, IncomingMessage request, ServerResponse response);
  }

  private final Map<String, Kind> kinds = new LinkedHashMap<>();

  private NetCallbackKinds() {}

  /** Those that a transport calls from inside its own events run on each. */
  static Stream<Arguments> all() {
    NetCallbackKinds all = new NetCallbackKinds();
    all.sockets();
    all.servers();
    all.http();
    List<Transport> transports = Loopback.transports();
    return all.kinds.entrySet().stream()
        .flatMap(
            kind ->
                transports.stream()
                    .limit(kind.getKey().matches(".*(data|connect)") ? transports.size() : 1)
                    .map(on -> argumentSet(kind.getKey() + " on " + on, on, kind.getValue())));
  }

  private void sockets() {
    Map<String, Side> sides = new LinkedHashMap<>();
    sides.put("data", (s, socket) -> talk(socket).onData(s::strike));
    sides.put("end", (s, socket) -> talk(socket).onEnd(s::strike));
    sides.put("finish", (s, socket) -> talk(socket).onFinish(s::strike));
    sides.put("close", (s, socket) -> talk(socket).onClose(s::strike));
    sides.put("write", (s, socket) -> socket.write("x", error -> s.strike()));
    sides.put(
        "drain",
        (s, socket) -> {
          socket.onDrain(s::strike);
          socket.cork();
          socket.write(LARGE);
          socket.uncork();
        });
    sides.put("timeout", (s, socket) -> socket.setTimeout(ofMillis(1)).onTimeout(s::strike));
    sides.put(
        "error",
        (s, socket) -> {
          socket.onError(s::strike);
          socket.destroy(s.cause);
        });
    sides.forEach(
        (name, side) -> {
          Side other = (s, socket) -> answer(socket);
          kinds.put("client " + name, s -> meet(s, tcp(s, PLAIN, other), PLAIN, side));
          kinds.put("accepted " + name, s -> meet(s, tcp(s, PLAIN, side), PLAIN, other));
        });
    Side quiet = (s, socket) -> {};
    Side connect = (s, socket) -> socket.onConnect(s::strike);
    SocketOptions serving = PLAIN.tls(Site.SERVING);
    SocketOptions calling = PLAIN.tls(Site.TRUSTING);
    kinds.put("client connect", s -> meet(s, tcp(s, PLAIN, quiet), PLAIN, connect));
    kinds.put("TLS client's handshake", s -> meet(s, tcp(s, serving, quiet), calling, connect));
    kinds.put(
        "TLS server's handshake",
        s -> meet(s, tcp(s, serving, (t, socket) -> s.strike()), calling, quiet));
    kinds.put(
        "TLS read",
        s -> meet(s, tcp(s, serving, sides.get("data")), calling, (t, socket) -> talk(socket)));
  }

  private void servers() {
    Side quiet = (s, socket) -> socket.resume();
    kinds.put(
        "server connect", s -> meet(s, tcp(s, PLAIN, (t, socket) -> s.strike()), PLAIN, quiet));
    kinds.put(
        "server connection error",
        s -> {
          Server server = tcp(s, PLAIN, (t, socket) -> socket.destroy(s.cause));
          server.onConnectionError((socket, error) -> s.strike());
          return meet(s, server, PLAIN, quiet);
        });
    kinds.put(
        "server drop",
        s -> {
          Server server = Net.createServer().setMaxConnections(0);
          server.onDrop(s::strike);
          return meet(s, server, PLAIN, quiet);
        });
    kinds.put(
        "server close",
        s -> {
          Server server = Net.createServer();
          server.onClose(s::strike);
          return server.listen(0, "127.0.0.1").thenCompose(address -> server.close());
        });
  }

  private void http() {
    Map<String, Handler> whole = new LinkedHashMap<>();
    whole.put("handler", (s, request, response) -> s.strike());
    whole.put("request data", (s, request, response) -> request.onData(s::strike));
    whole.put(
        "request end",
        (s, request, response) -> {
          request.onEnd(s::strike);
          request.resume();
        });
    whole.put("response write", (s, request, response) -> response.write(LARGE, e -> s.strike()));
    whole.put(
        "response drain",
        (s, request, response) -> {
          response.onDrain(s::strike);
          response.cork();
          response.write(LARGE);
          response.uncork();
        });
    whole.put(
        "response finish",
        (s, request, response) -> {
          response.onFinish(s::strike);
          response.end();
        });
    whole.forEach((name, handler) -> http(name, POST + "ab", handler, (s, server) -> {}));

    Map<String, Handler> cut = new LinkedHashMap<>();
    cut.put("request error", (s, request, response) -> request.onError(s::strike));
    cut.put("request close", (s, request, response) -> request.onClose(s::strike));
    cut.put("response error", (s, request, response) -> response.onError(s::strike));
    cut.put("response close", (s, request, response) -> response.onClose(s::strike));
    cut.put("abort", (s, request, response) -> request.signal().onAbort(s::strike));
    cut.forEach((name, handler) -> http(name, POST + "a", handler, (s, server) -> {}));

    Handler failing = (s, request, response) -> response.destroy(s.cause);
    http(
        "request error listener",
        POST + "ab",
        failing,
        (s, server) -> server.onRequestError((request, error) -> s.strike()));
    http(
        "connection error listener",
        "nonsense\r\n\r\n",
        failing,
        (s, server) -> server.onConnectionError((socket, error) -> s.strike()));
    http(
        "upgrade handler",
        "GET / HTTP/1.1\r\nHost: h\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\nearly",
        failing,
        (s, server) -> server.setUpgradeHandler("x", (request, socket) -> s.strike()));
    http(
        "tunnel handler",
        "CONNECT h:1 HTTP/1.1\r\n\r\nearly",
        failing,
        (s, server) -> server.setConnectHandler((request, socket) -> s.strike()));
  }

  /** A client whose request lacks its last byte leaves. */
  private void http(String name, String sent, Handler handler, BiConsumer<Scene, HttpServer> more) {
    kinds.put(
        "HTTP " + name,
        s -> {
          HttpServer server =
              Http.createServer(
                  (request, response) -> handler.handle(s, s.own(request), s.own(response)));
          server.onConnection(s::own);
          more.accept(s, server);
          return meet(
              s,
              server,
              PLAIN,
              (t, client) -> {
                client.resume();
                client.write(sent);
                if (sent.equals(POST + "a")) {
                  client.end();
                }
              });
        });
  }

  private static Socket talk(Socket socket) {
    socket.end("x");
    socket.resume();
    return socket;
  }

  private static void answer(Socket socket) {
    socket.write("y");
    socket.resume();
  }

  private static Server tcp(Scene s, SocketOptions options, Side side) {
    Server server = Net.createServer(options);
    server.onConnection(socket -> side.set(s, s.own(socket)));
    return server;
  }

  /**
   * One connection, until the callback has been called. The outcome carries the first error that
   * the client or the server's listeners were told of, and any more are thrown to the loop.
   */
  private static Promise<?> meet(Scene s, Server server, SocketOptions options, Side side) {
    List<Throwable> told = new ArrayList<>();
    server.onConnectionError((socket, error) -> told.add(error));
    if (server instanceof HttpServer web) {
      web.onRequestError((request, error) -> told.add(error));
    }
    List<Promise<Void>> closing = new ArrayList<>();
    return server
        .listen(0, "127.0.0.1")
        .thenCompose(
            address -> {
              Socket client = s.own(Net.connect(address, options));
              client.onError(told::add);
              side.set(s, client);
              return s.until(
                  () -> {
                    if (closing.isEmpty()) {
                      closing.add(server.close());
                    }
                    server.closeAllConnections();
                  });
            })
        .thenRun(s::closeAll)
        .thenCompose(closed -> Promise.all(List.of(closing.get(0), s.closed().thenRun(() -> {}))))
        .thenCompose(closed -> s.loop.immediate())
        .thenCompose(
            turned -> {
              told.removeIf(error -> error instanceof CodedError || s.cause.equals(error));
              told.stream().skip(1).forEach(e -> s.loop.nextTick(() -> Throwables.rethrow(e)));
              return told.isEmpty() ? Promise.resolve() : Promise.reject(told.get(0));
            });
  }
}
