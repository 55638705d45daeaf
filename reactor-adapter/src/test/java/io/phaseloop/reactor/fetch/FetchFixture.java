package io.phaseloop.reactor.fetch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.CodedError;
import io.phaseloop.Promise;
import io.phaseloop.TestLoop;
import io.phaseloop.http.Http;
import io.phaseloop.net.Net;
import io.phaseloop.net.Server;
import io.phaseloop.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;

/** Servers and the client on one test loop. */
// The loop stays with the thread that made the test.
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SAME_THREAD)
abstract class FetchFixture {
  static final FetchOptions GET = FetchOptions.defaults();
  static final FetchOptions POST = GET.method("post");

  final TestLoop test = TestLoop.create().patience(Duration.ofSeconds(60));
  final List<Socket> connections = new ArrayList<>();

  @AfterEach
  void close() {
    test.close();
  }

  String serve(Http.AsyncHandler handler) {
    return listen(Http.createAsyncServer(handler));
  }

  /** Answers with the method, the target, the headers of these names, and the body. */
  String echo(String... names) {
    return serve(echoing(names));
  }

  static Http.AsyncHandler echoing(String... names) {
    return (request, response) -> {
      String to = request.searchParams().get("to");
      if (to != null) {
        response.setStatus(Integer.parseInt(request.pathSegments().get(0)));
        response.setHeader("Location", to);
        return request.readAll(1 << 20).thenRun(() -> response.end("moved"));
      }
      StringBuilder head = new StringBuilder(request.method() + " " + request.url());
      for (String name : names) {
        head.append(' ').append(request.headers().get(name));
      }
      return request.readText(1 << 20).thenAccept(body -> response.end(head + " <" + body + ">"));
    };
  }

  /** Runs the action for each head of a request. */
  String raw(Consumer<Socket> answer) {
    return listen(
        Net.createServer(
            socket -> {
              connections.add(socket);
              socket.onError(error -> {});
              socket.onData(
                  chunk -> {
                    if (ISO_8859_1.decode(chunk).toString().contains(" HTTP/1.1\r\n")) {
                      answer.accept(socket);
                    }
                  });
              return Promise.resolve();
            }));
  }

  static String wire(String text) {
    return text.replace("\n", "\r\n");
  }

  String listen(Server server) {
    return "http://127.0.0.1:" + test.await(server.listen(0, "127.0.0.1")).getPort();
  }

  String text(String url, FetchOptions options) {
    return test.await(Fetch.fetch(url, options).thenCompose(Response::text));
  }

  Throwable failure(Promise<?> call) {
    Object outcome = test.await(call.<Object>then(String::valueOf).catchError(error -> error));
    assertThat(outcome).isInstanceOf(Throwable.class);
    return (Throwable) outcome;
  }

  String code(Promise<?> call) {
    Throwable error = failure(call);
    assertThat(error).isInstanceOf(CodedError.class);
    return ((CodedError) error).code();
  }

  /** Runs what can happen at this instant. */
  void settle() {
    test.advance(Duration.ZERO);
  }
}
