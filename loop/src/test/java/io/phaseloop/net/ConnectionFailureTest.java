package io.phaseloop.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.Resolvers;
import io.phaseloop.ThrowingConsumer;
import io.phaseloop.ThrowingFunction;
import io.phaseloop.Transport;
import io.phaseloop.stream.WritableStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** Each scenario runs under {@code Loop.run}, which any error that nobody handles would end. */
class ConnectionFailureTest extends NetFixture {
  @OnEachTransport
  void resetWithNoListenerAtAllIsQuiet(Transport transport) {
    resetOnce(transport, Net::createServer, socket -> socket.write("!"), false);
  }

  @OnEachTransport
  void resetGoesToTheServerOnce(Transport transport) {
    resetOnce(
        transport,
        () -> Net.createServer(socket -> socket.pipeTo(socket)),
        socket -> socket.write("!"),
        true);

    assertThat(events).containsExactly("ECONNRESET");
  }

  @OnEachTransport
  void resetThatRejectsAForgottenPromiseGoesToTheServerOnly(Transport transport) {
    resetOnce(
        transport,
        Net::createServer,
        socket -> {
          socket.write("!");
          socket.pipeTo(socket).thenRun(() -> events.add("piped"));
        },
        true);

    assertThat(events).containsExactly("ECONNRESET");
  }

  @OnEachTransport
  void resetThatReachesAnUnwatchedStageGoesToTheServerOnly(Transport transport) {
    resetOnce(
        transport,
        Net::createServer,
        socket -> {
          socket.write("!");
          WritableStream<ByteBuffer> sink = WritableStream.of(chunk -> {});
          socket.onError(sink::destroy);
        },
        true);

    assertThat(events).containsExactly("ECONNRESET");
  }

  @OnEachTransport
  void resetsBeforeTheAcceptAreSurvived(Transport transport) {
    run(
        transport,
        loop -> {
          Server server = Net.createServer(socket -> socket.pipeTo(socket));
          return server
              .listen(ANY_PORT)
              .thenCompose(
                  address -> {
                    for (int i = 0; i < 20; i++) {
                      java.net.Socket client = dial(address);
                      send(client, "x".repeat(i % 2));
                      reset(client);
                    }
                    return exchange(address, random(7));
                  })
              .thenAccept(echo -> assertSameBytes(echo, random(7)))
              .finallyCompose(server::close);
        });
  }

  @OnEachTransport
  void failureOfUsersCodeClosesOnlyThatConnection(Transport transport) {
    List<ThrowingFunction<Socket, Promise<?>>> handlers =
        List.of(
            socket -> {
              throw new IOException("handler");
            },
            socket -> turns(2).thenRun(() -> fail("promise")),
            socket -> {
              socket.onData(chunk -> fail("data listener"));
              return null;
            },
            socket -> {
              socket.write("", error -> fail("write callback"));
              return null;
            },
            socket -> {
              socket.setTimeout(Duration.ofMillis(1)).onTimeout(() -> fail("timeout listener"));
              return null;
            });
    run(
        transport,
        loop -> {
          AtomicInteger next = new AtomicInteger();
          Server server =
              Net.createServer(socket -> handlers.get(next.getAndIncrement()).apply(socket));
          server.onConnectionError((socket, error) -> events.add(code(error)));
          return serving(
              server,
              address ->
                  offLoop(
                      () -> {
                        for (int i = 0; i < handlers.size(); i++) {
                          try (java.net.Socket client = dial(address)) {
                            send(client, i == 2 ? "x" : "");
                            assertThat(receiveAll(client)).isEmpty();
                          }
                        }
                      }));
        });

    assertThat(events)
        .containsExactly(
            "handler", "promise", "data listener", "write callback", "timeout listener");
  }

  @Test
  void failureOfUsersCodeIsLoggedIfNobodyListens() {
    Loop.runAndGet(
        loop ->
            withClient(
                Net.createServer(socket -> Promise.reject(new IOException("bug"))),
                client -> assertThat(receiveAll(client)).isEmpty()));

    assertThat(warnings).extracting(record -> code(record.getThrown())).containsExactly("bug");
    warnings.clear();
  }

  @Test
  void otherErrorsStillEndTheLoop() {
    assertThatThrownBy(
            () ->
                Loop.runAndGet(
                    loop -> {
                      Resolvers<Void> visited = Promise.withResolvers();
                      visited.promise().thenRun(() -> fail("unrelated"));
                      return withClient(
                          Net.createServer(
                              socket -> {
                                visited.resolve(null);
                                return null;
                              }),
                          NetFixture::receiveAll);
                    }))
        .hasMessage("unrelated");
  }

  private void resetOnce(
      Transport transport,
      Supplier<Server> create,
      ThrowingConsumer<Socket> greet,
      boolean listens) {
    run(
        transport,
        loop -> {
          Server server = create.get();
          server.onConnection(greet);
          if (listens) {
            server.onConnectionError((socket, error) -> events.add(code(error)));
          }
          return withClient(
              server,
              client -> {
                assertThat(receive(client, 1)).isEqualTo("!");
                reset(client);
              });
        });
  }

  private static void fail(String message) {
    throw new IllegalStateException(message);
  }
}
