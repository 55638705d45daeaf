package org.example;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.phaseloop.reactor.LoopNetty;
import io.phaseloop.reactor.LoopSchedulers;
import io.phaseloop.reactor.internal.PrivateMember.Feature;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.TrustManagerFactory;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.HttpProtocol;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;
import reactor.netty.tcp.TcpClient;
import reactor.netty.tcp.TcpServer;

/** A user of Reactor Netty. The working directory has the files "input" and "keys.p12". */
public final class Traffic {
  private static final String HOST = "127.0.0.1";
  private static final Duration LIMIT = Duration.ofSeconds(60);

  public static void main(String[] args) throws Exception {
    Disposable schedulers = LoopSchedulers.install();
    Disposable io = LoopNetty.install();
    download();
    DisposableServer database = database();
    DisposableServer web =
        HttpServer.create()
            .host(HOST)
            .handle((request, response) -> response.sendString(Mono.just(query(database))))
            .bindNow();
    report(web.port());
    web.disposeNow();
    database.disposeNow();
    io.dispose();
    schedulers.dispose();
  }

  /** Gets a file in the clear, over TLS and over HTTP/2. */
  static void download() throws Exception {
    char[] password = "password".toCharArray();
    KeyStore store = KeyStore.getInstance(Path.of("keys.p12").toFile(), password);
    KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
    keys.init(store, password);
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(store);
    SslContext serverTls = SslContextBuilder.forServer(keys).build();
    SslContext clientTls = SslContextBuilder.forClient().trustManager(trust).build();

    download(HttpServer.create(), HttpClient.create());
    download(
        HttpServer.create().secure(tls -> tls.sslContext(serverTls)),
        HttpClient.create().secure(tls -> tls.sslContext(clientTls)));
    download(
        HttpServer.create().protocol(HttpProtocol.H2C),
        HttpClient.create().protocol(HttpProtocol.H2C));
  }

  private static void download(HttpServer server, HttpClient client) throws Exception {
    Path file = Path.of("input");
    DisposableServer bound =
        server.host(HOST).handle((request, response) -> response.sendFile(file)).bindNow();
    byte[] body =
        client.host(HOST).port(bound.port()).get().responseContent().aggregate().asByteArray().block(LIMIT);
    bound.disposeNow();
    if (!Arrays.equals(body, Files.readAllBytes(file))) {
      throw new AssertionError("The download differs from the file");
    }
  }

  static DisposableServer database() {
    return TcpServer.create().host(HOST).handle((in, out) -> out.sendString(Mono.just("1"))).bindNow();
  }

  /** Blocks for a reply, as handlers do by mistake. Returns the threads that waited and read. */
  static String query(DisposableServer database) {
    CompletableFuture<String> reader = new CompletableFuture<>();
    TcpClient.newConnection()
        .remoteAddress(database::address)
        .handle((in, out) -> in.receive().next().doOnNext(row -> reader.complete(thread())).then())
        .connect()
        .subscribe();
    return thread() + " " + reader.orTimeout(30, SECONDS).join();
  }

  /** Checks the private members that we use, makes 20 requests, and prints the threads of the last and of a timer. */
  static void report(int port) {
    // Each install has checked its own. These are the others that need no database client.
    Feature.TEST_LOOP.check();
    Feature.ROUTE_NAMES.check();
    Feature.NETTY_POOLS.check();
    String threads =
        HttpClient.newConnection().host(HOST).port(port).get().uri("/")
            .responseSingle((response, body) -> body.asString().filter(text -> response.status().code() == 200).single())
            .repeat(19)
            .blockLast(LIMIT);
    System.out.println("Served on " + threads + " " + Mono.delay(Duration.ofMillis(1)).map(tick -> thread()).block(LIMIT));
  }

  private static String thread() {
    return Thread.currentThread().getName();
  }
}
