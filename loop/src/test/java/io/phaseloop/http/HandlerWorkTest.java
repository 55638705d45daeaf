package io.phaseloop.http;

import static io.phaseloop.http.RawClient.get;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.phaseloop.AbortController;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.Resolvers;
import io.phaseloop.Transport;
import io.phaseloop.fs.Fs;
import io.phaseloop.net.Net;
import io.phaseloop.net.Server;
import io.phaseloop.process.Command;
import io.phaseloop.process.Worker;
import io.phaseloop.stream.HighWaterMark;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.stream.TransformStream;
import io.phaseloop.stream.WritableStream;
import io.phaseloop.testing.Loops;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Work that a handler begins and forgets fails its request or connection, and never the loop. */
@SuppressWarnings({"CheckReturnValue", "FutureReturnValueIgnored"}) // Dropping them is the point.
class HandlerWorkTest extends HttpFixture {
  private static final String FAILED = kept("500 Internal Server Error");
  private static final Path MISSING = Path.of("no-such-file");

  /** A pool's task keeps no loop alive, so the client stays until the reports have come. */
  private final Semaphore reports = new Semaphore(0);

  static Stream<Arguments> failingWork() {
    Runnable boom = HandlerWorkTest::boom;
    Map<String, Consumer<Loop>> kinds = new LinkedHashMap<>();
    kinds.put("bare promise", loop -> Fs.readFile(MISSING));
    kinds.put("chain", loop -> Fs.readFile(MISSING).thenAccept(bytes -> {}));
    kinds.put("promise callback", loop -> loop.immediate().thenRun(boom::run));
    kinds.put("two chains", loop -> twice(loop.immediate().thenRun(boom::run)));
    kinds.put("combinator", loop -> Promise.all(List.of(Fs.readFile(MISSING))));
    kinds.put("stage", loop -> Promise.from(CompletableFuture.runAsync(boom)));
    kinds.put("timeout", loop -> loop.setTimeout(boom, ofMillis(1)));
    kinds.put("immediate", loop -> loop.setImmediate(boom));
    kinds.put("tick", loop -> loop.nextTick(boom));
    kinds.put("microtask", loop -> loop.queueMicrotask(boom));
    kinds.put("task", loop -> loop.execute(boom));
    kinds.put("hook", loop -> Loops.once(loop::onIdle, boom));
    kinds.put("pool job", loop -> loop.pool().cpu().run(boom::run));
    kinds.put("pool task", loop -> loop.pool().cpu().execute(boom));
    kinds.put("task of a pool job", loop -> loop.pool().cpu().run(() -> loop.execute(boom)));
    kinds.put("stream", loop -> Fs.createReadStream(MISSING));
    kinds.put("data listener", loop -> ReadableStream.from(List.of(1)).onData(one -> boom()));
    kinds.put("close listener", loop -> closing(ReadableStream.from(List.of(1))).onClose(boom));
    kinds.put("write callback", loop -> WritableStream.of(one -> {}).write(1, error -> boom()));
    kinds.put("pipe", loop -> Fs.createReadStream(MISSING).pipeTo(WritableStream.of(one -> {})));
    kinds.put("abort listener", loop -> abortLater(loop).signal().onAbort(reason -> boom()));
    kinds.put("child", loop -> Command.of("no-such-program-here").spawn());
    kinds.put("child listener", loop -> Command.shell("exit 0").spawn().onExit(status -> boom()));
    kinds.put("worker", loop -> Worker.start("worker", port -> boom()));
    return kinds.entrySet().stream().map(kind -> argumentSet(kind.getKey(), kind.getValue()));
  }

  @ParameterizedTest
  @MethodSource("failingWork")
  void failsAnOpenRequestAndIsReportedAfterAnEndedOne(Consumer<Loop> work) {
    Loop.run(
        own -> {
          HttpServer http =
              Http.createServer(
                  (request, response) -> {
                    if (request.url().equals("/ended")) {
                      response.end("a");
                    }
                    work.accept(own);
                  });
          http.onRequestError((request, error) -> requestErrors.add(request.url()));
          http.onRequestError((request, error) -> reports.release());
          visit(
              http,
              client -> {
                seen.add(client.send(get("/ended")).response());
                seen.add(client.send(get("/open")).response());
                reports.acquireUninterruptibly(2);
              });
        });

    assertThat(seen).containsExactly(ok("a"), FAILED);
    assertThat(requestErrors).containsExactlyInAnyOrder("/ended", "/open");
  }

  @ParameterizedTest
  @MethodSource("failingWork")
  void closesAnOpenSocketAndIsReportedAfterAClosedOne(Consumer<Loop> work) {
    for (boolean closesFirst : new boolean[] {false, true}) {
      Loop.run(
          own -> {
            Server tcp = Net.createServer();
            tcp.onConnection(
                socket -> {
                  if (closesFirst) {
                    socket.destroy();
                  }
                  work.accept(own);
                });
            tcp.onConnectionError((socket, error) -> connectionErrors.add("" + closesFirst));
            tcp.onConnectionError((socket, error) -> reports.release());
            visit(
                tcp,
                client -> {
                  seen.add(client.rest());
                  reports.acquireUninterruptibly();
                });
          });
    }

    assertThat(seen).containsExactly("", "");
    assertThat(connectionErrors).containsExactly("false", "true");
  }

  @Test
  void closesAnUpgradedSocket() throws IOException {
    start(
        Transport.NIO,
        () ->
            Http.createServer((request, response) -> {})
                .setConnectHandler((request, socket) -> Fs.readFile(MISSING)));

    assertThat(connect().send("CONNECT h:1 HTTP/1.1\nHost: h\n\n").rest()).isEmpty();

    await(() -> !connectionErrors.isEmpty());
    assertThat(connectionErrors).containsExactly("ENOENT");
    assertThat(requestErrors).isEmpty();
  }

  @Test
  void failsEveryRequestThatWaitsForOneSharedFailure() throws IOException {
    start(
        Transport.NIO,
        () -> {
          Resolvers<String> shared = Promise.withResolvers();
          return Http.createServer(
              (request, response) -> {
                shared.promise().thenAccept(response::end);
                shared.reject(new IOException("shared"));
              });
        });
    RawClient client = connect().send(get("/") + get("/"));

    assertThat(client.response() + client.response()).isEqualTo(FAILED + FAILED);
  }

  @Test
  void aListenerOnASharedStreamFailsOnlyItsOwnRequest() throws IOException {
    start(
        Transport.NIO,
        () -> {
          TransformStream<String, String> news =
              TransformStream.passThrough(HighWaterMark.objects());
          return Http.createServer(
              (request, response) -> {
                if (request.url().equals("/bad")) {
                  news.onData(text -> boom());
                  seen.add("listening");
                } else {
                  news.onData(response::end);
                  news.write("news");
                }
              });
        });
    RawClient bad = connect().send(get("/bad"));
    await(() -> !seen.isEmpty());

    assertThat(connect().send(get("/good")).response()).isEqualTo(ok("news"));
    assertThat(bad.response()).isEqualTo(FAILED);
  }

  @Test
  void aLoopThatAJobRunsThrowsItsOwnFailures() throws IOException {
    serve(
        Transport.NIO,
        (request, response) ->
            loop.pool()
                .blocking()
                .submit(() -> catchThrowable(() -> Loop.run(own -> own.nextTick(() -> boom()))))
                .thenAccept(thrown -> response.end(thrown.getMessage())));

    assertThat(connect().send(get("/")).response()).isEqualTo(ok("boom"));
    assertThat(requestErrors).isEmpty();
  }

  @Test
  void workThatNoHandlerBeganStillEndsTheLoop() {
    Throwable thrown =
        catchThrowable(
            () ->
                Loop.run(
                    own -> {
                      Resolvers<Void> outside = Promise.withResolvers();
                      outside.promise().thenRun(HandlerWorkTest::boom);
                      visit(
                          Http.createServer(
                              (request, response) -> {
                                response.end("a");
                                outside.resolve(null);
                              }),
                          client -> client.send(get("/")).rest());
                    }));

    assertThat(thrown).hasMessage("boom");
  }

  private interface Visitor {
    void visit(RawClient client) throws IOException;
  }

  private void visit(Server target, Visitor visitor) {
    target
        .listen(ANY_PORT)
        .thenCompose(
            (InetSocketAddress at) ->
                offLoop(
                    () -> {
                      try (RawClient client = new RawClient(dial(at))) {
                        visitor.visit(client);
                      }
                    }))
        .finallyCompose(target::close);
  }

  private static void twice(Promise<Void> source) {
    source.thenRun(() -> {});
    source.thenRun(() -> {});
  }

  private static ReadableStream<Integer> closing(ReadableStream<Integer> stream) {
    stream.destroy();
    return stream;
  }

  private static AbortController abortLater(Loop loop) {
    AbortController controller = new AbortController();
    loop.setImmediate(controller::abort);
    return controller;
  }

  private static void boom() {
    throw new IllegalStateException("boom");
  }
}
