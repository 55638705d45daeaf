package io.phaseloop.samples.docs;

import static io.phaseloop.reactor.fetch.Fetch.fetch;

import io.phaseloop.AbortSignal;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.fs.Fs;
import io.phaseloop.http.Http;
import io.phaseloop.http.HttpServer;
import io.phaseloop.http.IncomingMessage;
import io.phaseloop.http.ServerResponse;
import io.phaseloop.http.UrlSearchParams;
import io.phaseloop.reactor.fetch.FetchOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** Two calls to a server on the same loop. */
public final class FetchExample {
  private FetchExample() {}

  public static void main(String[] args) throws IOException {
    Path in = Files.writeString(Path.of(args[0], "in"), "there and back");
    Path out = Path.of(args[0], "out");
    Loop.run(
        loop -> {
          HttpServer server = Http.createAsyncServer(FetchExample::answer);
          server
              .listen(0, "127.0.0.1")
              .then(address -> "http://127.0.0.1:" + address.getPort())
              .thenCompose(shop -> order(shop).thenCompose(done -> copy(shop, in, out)))
              .finallyCompose(server::close);
        });
    System.out.println(Files.readString(out));
  }

  private static Promise<Void> order(String shop) {
    FetchOptions order =
        FetchOptions.defaults()
            .method("POST")
            .header("Content-Type", "application/json")
            .body("{\"item\": \"tea\"}")
            .signal(AbortSignal.timeout(Duration.ofSeconds(30)));
    return fetch(shop + "/orders?" + UrlSearchParams.empty().with("note", "hot & sweet"), order)
        .thenCompose(response -> response.text().then(text -> response.status() + " " + text))
        .thenAccept(System.out::println);
  }

  private static Promise<Void> copy(String shop, Path in, Path out) {
    FetchOptions upload = FetchOptions.defaults().method("PUT").body(Fs.createReadStream(in));
    return fetch(shop + "/echo", upload)
        .thenCompose(response -> response.body().pipeTo(Fs.createWriteStream(out)));
  }

  private static Promise<Void> answer(IncomingMessage request, ServerResponse response) {
    if (request.pathname().equals("/orders")) {
      String note = request.searchParams().get("note");
      return request.readText(1024).thenAccept(order -> response.end(order + ", " + note));
    }
    return request.pipeTo(response);
  }
}
