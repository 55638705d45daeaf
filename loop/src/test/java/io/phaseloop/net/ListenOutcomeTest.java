package io.phaseloop.net;

import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.Transport;
import io.phaseloop.http.Http;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.URI;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** The promise of {@code listen} tells the truth, and closing does not hide it. */
class ListenOutcomeTest extends NetFixture {
  @TempDir Path directory;

  private static List<Server> servers() {
    return List.of(Net.createServer(), Http.createServer((request, response) -> response.end()));
  }

  @OnEachTransport
  void serverThatIsClosedAtOnceNeverReportsThatItListens(Transport transport) {
    Loop.builder()
        .transport(transport)
        .run(
            loop -> {
              for (Server server : servers()) {
                for (Promise<?> listening :
                    List.of(
                        closeAfter(server, server.listen(ANY_PORT)),
                        closeAfter(server, server.listen(0, "localhost")),
                        closeAfter(server, server.listen(socketIn(directory))))) {
                  listening.whenSettled(
                      address -> events.add("listening"), error -> events.add(code(error)));
                }
              }
            });

    assertThat(events).hasSize(6).containsOnly("ECANCELED");
  }

  private static Promise<?> closeAfter(Server server, Promise<?> listening) {
    server.close();
    return listening;
  }

  private static UnixDomainSocketAddress socketIn(Path directory) throws IOException {
    return UnixDomainSocketAddress.of(Files.createTempDirectory(directory, "").resolve("s"));
  }

  @Test
  void cancelledListenNeedNotBeHandledAndLeavesTheNextAlone() {
    Loop.run(
        loop -> {
          Server server = Net.createServer();
          server.listen(ANY_PORT).thenRun(() -> events.add("first"));
          server.close();
          server
              .listen(ANY_PORT)
              .thenRun(() -> events.add("second " + server.isListening()))
              .finallyCompose(server::close);
        });

    assertThat(events).containsExactly("second true");
  }

  @OnEachTransport
  void closingAfterAFailedListenKeepsItsError(Transport transport) throws IOException {
    try (ServerSocket taken = jdkServer()) {
      for (String host : List.of(LOOPBACK.getHostAddress(), "localhost")) {
        for (int kind = 0; kind < 2; kind++) {
          int index = kind;
          Throwable error =
              run(
                  transport,
                  loop -> {
                    Server server = servers().get(index);
                    return failureOf(
                        server.listen(taken.getLocalPort(), host).finallyCompose(server::close));
                  });

          assertThat(code(error)).isEqualTo("EADDRINUSE");
          assertThat(error).hasNoSuppressedExceptions();
        }
      }
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void unixPathThatIsNotTextInThisLocaleWorksOrNamesTheLocale() throws IOException {
    // The byte E9 alone is text in neither ASCII nor UTF-8.
    Path odd = Files.createDirectory(Path.of(URI.create(directory.toUri() + "caf%E9")));
    UnixDomainSocketAddress address = UnixDomainSocketAddress.of(odd.resolve("s"));
    for (Transport transport : transports()) {
      List<Throwable> errors =
          run(
              transport,
              loop -> {
                Server server = Net.createServer(socket -> socket.pipeTo(socket));
                return failureOf(server.listen(address))
                    .thenCompose(
                        listen -> {
                          Socket client = Net.connect(address);
                          return failureOf(client.connected())
                              .andFinally(client::destroy)
                              .then(connect -> Arrays.asList(listen, connect));
                        })
                    .finallyCompose(server::close);
              });

      if (transport == Transport.NIO) {
        assertThat(errors).containsOnlyNulls();
      } else {
        assertThat(errors).allSatisfy(error -> assertThat(error).hasMessageContaining("LC_ALL"));
      }
    }
  }
}
