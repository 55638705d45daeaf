package io.phaseloop.soak;

import static io.phaseloop.soak.Operation.require;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.resolver.DefaultAddressResolverGroup;
import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.bench.net.Payload;
import io.phaseloop.reactor.LoopNetty;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.time.Duration;
import java.util.function.Consumer;
import javax.net.ssl.TrustManagerFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.http.client.HttpClient;
import reactor.netty.resources.ConnectionProvider;

/**
 * Requests over kept-alive connections, from Reactor Netty on a loop of its own. A cancel closes
 * the connection. It is made on that loop: from another thread, Reactor Netty may close one that
 * has gone on to its next request.
 */
final class HttpWork {
  private static final int MAX_BODY = 512 << 10;

  // It drops an idle connection well before the server would, so that no request meets that close.
  private final ConnectionProvider pool =
      ConnectionProvider.builder("soak")
          .maxConnections(8)
          .pendingAcquireMaxCount(-1)
          .maxIdleTime(Duration.ofSeconds(1))
          .build();
  private final Loop loop;
  private final HttpClient plain;
  private final HttpClient secure;

  HttpWork(LoopGroup loops, Servers servers, Path keyStore)
      throws IOException, GeneralSecurityException {
    loop = loops.next();
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(KeyStore.getInstance(keyStore.toFile(), Payload.PASSWORD.toCharArray()));
    SslContext context = SslContextBuilder.forClient().trustManager(trust).build();
    HttpClient client =
        HttpClient.create(pool)
            .runOn(LoopNetty.resources(loops))
            .resolver(DefaultAddressResolverGroup.INSTANCE)
            .compress(true)
            .disableRetry(true);
    plain = client.remoteAddress(() -> servers.http);
    secure =
        client
            .remoteAddress(() -> new InetSocketAddress("localhost", servers.https.getPort()))
            .secure(tls -> tls.sslContext(context));
  }

  Consumer<Operation> onItsLoop(Consumer<Operation> work) {
    return operation -> loop.execute(() -> work.accept(operation));
  }

  void download(Operation operation) {
    Slice slice = Slice.pick(operation, MAX_BODY);
    String path = Servers.DOWNLOADS.get(operation.random.nextInt(Servers.DOWNLOADS.size()));
    exchange(operation, pick(operation).get().uri(path + slice.query()), 200, slice);
  }

  void upload(Operation operation) {
    Slice slice = Slice.pick(operation, MAX_BODY);
    exchange(operation, post(operation, "/upload", slice), 204, new Slice(0, 0));
  }

  void echo(Operation operation) {
    Slice slice = Slice.pick(operation, MAX_BODY);
    exchange(operation, post(operation, "/echo", slice), 200, slice);
  }

  void failingHandler(Operation operation) {
    Mono<Integer> status =
        pick(operation)
            .get()
            .uri("/missing?0-0")
            .responseSingle((head, body) -> body.then(Mono.just(head.status().code())));
    operation.endWith(status.doOnNext(code -> require(code == 500, "status " + code)), () -> {});
  }

  void close() {
    pool.disposeLater().block();
  }

  private HttpClient pick(Operation operation) {
    return operation.random.nextInt(4) == 0 ? secure : plain;
  }

  /** With a length, or in chunks. */
  private HttpClient.ResponseReceiver<?> post(Operation operation, String path, Slice slice) {
    HttpClient.RequestSender sender =
        pick(operation).request(HttpMethod.POST).uri(path + slice.query());
    return operation.random.nextBoolean()
        ? sender.send(Mono.fromSupplier(() -> Unpooled.wrappedBuffer(slice.bytes())))
        : sender.send(Flux.fromIterable(slice.pieces()).<ByteBuf>map(Unpooled::wrappedBuffer));
  }

  private static void exchange(
      Operation operation, HttpClient.ResponseReceiver<?> request, int status, Slice expected) {
    Slice.Arrival arrival = expected.new Arrival();
    Flux<ByteBuf> answer =
        request.response(
            (head, body) -> {
              require(head.status().code() == status, "status " + head.status());
              return body.doOnNext(chunk -> arrival.add(chunk.nioBuffer()));
            });
    operation.endWith(answer.then(), arrival::check);
  }
}
