package io.phaseloop.bench.async;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.Resolvers;
import io.phaseloop.bench.http.Server;
import io.phaseloop.http.Http;
import io.phaseloop.http.IncomingMessage;
import io.phaseloop.http.ServerResponse;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * A server whose handler waits three times: for immediates under {@code /pending}, and otherwise
 * for settled promises. The argument is {@code await} or {@code callbacks}. {@code /suspend} leaves
 * {@link #SUSPENDED} functions suspended, each on a promise of its own.
 */
final class LoopHandlers {
  static final int SUSPENDED = 100_000;

  private final List<Resolvers<Integer>> held = new ArrayList<>();

  private LoopHandlers() {}

  public static void main(String[] arguments) throws IOException {
    Http.AsyncHandler handler =
        arguments[0].equals("await") ? new LoopHandlers()::withAwait : LoopHandlers::withCallbacks;
    Server.serveUntilReleased(
        Loop.start("server")
            .call(() -> Http.createAsyncServer(handler).listen(0, "127.0.0.1"))
            .join()
            .getPort());
  }

  private Promise<?> withAwait(IncomingMessage request, ServerResponse response) {
    if (request.url().equals("/suspend")) {
      suspendMany();
    }
    boolean pending = request.url().equals("/pending");
    return Promise.async(
        () -> {
          step(pending).await();
          step(pending).await();
          step(pending).await();
          answer(response);
        });
  }

  private static Promise<?> withCallbacks(IncomingMessage request, ServerResponse response) {
    boolean pending = request.url().equals("/pending");
    return step(pending)
        .thenCompose(first -> step(pending))
        .thenCompose(second -> step(pending))
        .thenAccept(third -> answer(response));
  }

  private void suspendMany() {
    for (int i = 0; i < SUSPENDED; i++) {
      Resolvers<Integer> value = Promise.withResolvers();
      held.add(value);
      Promise.async(() -> value.promise().await() + 1);
    }
  }

  private static Promise<Void> step(boolean pending) {
    return pending ? Loop.current().immediate() : Promise.resolve();
  }

  private static void answer(ServerResponse response) {
    response.setHeader("Content-Type", "text/plain").end("Hello, World!");
  }
}
