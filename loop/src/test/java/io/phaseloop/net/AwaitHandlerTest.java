package io.phaseloop.net;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.ThrowingSupplier;
import io.phaseloop.http.Http;
import io.phaseloop.http.HttpServer;
import io.phaseloop.stream.ByteStreams;
import io.phaseloop.stream.TextStreams;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;

/** Handlers of servers, most of them async functions. */
class AwaitHandlerTest {
  private static final String ASYNC = "io.phaseloop.Promise#isAsyncSupported";

  private final List<Throwable> errors = new ArrayList<>();

  /** Sends the text to a new server, and returns all that comes back. */
  private static String exchange(ThrowingSupplier<Server> create, String text) {
    return Loop.runAndGet(
        loop -> {
          Server server = create.get();
          return server
              .listen(0, "127.0.0.1")
              .thenCompose(
                  address -> {
                    Socket client = Net.connect(address);
                    client.write(text);
                    return ByteStreams.readAll(client, 1000);
                  })
              .then(bytes -> UTF_8.decode(bytes).toString())
              .finallyCompose(server::close);
        });
  }

  @Test
  void socketHandlerNeedNotReturnAnything() {
    assertThat(exchange(() -> Net.createServer(socket -> socket.end("hi")), "")).isEqualTo("hi");
  }

  @Test
  void settersOfAnHttpServerKeepItsType() {
    Loop.run(
        loop -> {
          HttpServer server = Http.createServer((request, response) -> response.end());
          HttpServer chained = server.setMaxConnections(9).setBacklog(9).ref().unref();
          assertThat(chained).isSameAs(server);
          assertThat(server.hasRef()).isFalse();
        });
  }

  @Test
  @EnabledIf(ASYNC)
  void socketHandlerIteratesLinesAndItsFailureClosesOnlyTheConnection() {
    IOException failure = new IOException("bad line");
    String reply =
        exchange(
            () -> {
              Server server =
                  Net.createServer(
                      socket ->
                          Promise.async(
                              () -> {
                                for (String line :
                                    socket.pipeThrough(TextStreams.lines()).iterate()) {
                                  if (line.isEmpty()) {
                                    throw failure;
                                  }
                                  socket.write("<" + line + ">");
                                  Loop.current().immediate().await();
                                }
                              }));
              server.onConnectionError((socket, error) -> errors.add(error));
              return server;
            },
            "a\nb\n\n");
    assertThat(reply).isEqualTo("<a><b>");
    assertThat(errors).containsExactly(failure);
  }

  @Test
  @EnabledIf(ASYNC)
  void httpHandlerAwaitsAndItsFailureIsA500() {
    String post = "POST / HTTP/1.1\r\nHost: x\r\nContent-Length: 2\r\n\r\n";
    String replies =
        exchange(
            () -> {
              HttpServer server =
                  Http.createAsyncServer(
                      (request, response) ->
                          Promise.async(
                              () -> {
                                int number = Integer.parseInt(request.readText(9).await());
                                Loop.current().immediate().await();
                                response.end("twice is " + 2 * number);
                              }));
              server.onRequestError((request, error) -> errors.add(error));
              return server;
            },
            post + "21" + post.replace("Host", "Connection: close\r\nHost") + "no");
    assertThat(replies).containsSubsequence("200 OK", "twice is 42", "500 Internal Server Error");
    assertThat(errors).singleElement().isInstanceOf(NumberFormatException.class);
  }
}
