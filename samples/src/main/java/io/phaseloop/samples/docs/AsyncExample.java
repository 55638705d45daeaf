package io.phaseloop.samples.docs;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.SystemException;
import io.phaseloop.fs.Fs;
import io.phaseloop.http.Http;
import io.phaseloop.http.HttpServer;
import io.phaseloop.stream.StreamIteration;
import io.phaseloop.stream.TextStreams;
import java.nio.file.Path;

/** Async functions. The argument is a directory to write in. */
public final class AsyncExample {
  private AsyncExample() {}

  public static void main(String[] args) {
    Path log = Path.of(args[0], "app.log");
    Loop.run(
        loop ->
            Promise.async(
                () -> {
                  System.out.println(firstError(log).await());
                  Fs.writeFile(log, "started\nERROR disk full\nstopped\n").await();
                  System.out.println(firstError(log).await());
                }));
    Loop.run(loop -> Promise.async(() -> serve(log)));
  }

  static Promise<String> firstError(Path log) {
    return Promise.async(
        () -> {
          try (StreamIteration<String> lines =
              Fs.createReadStream(log).pipeThrough(TextStreams.lines()).iterate()) {
            for (String line : lines) {
              if (line.startsWith("ERROR")) {
                return line;
              }
            }
            return "no error";
          } catch (SystemException e) {
            return "no log: " + e.code();
          }
        });
  }

  private static void serve(Path log) throws Exception {
    HttpServer server =
        Http.createAsyncServer(
            (request, response) -> Promise.async(() -> response.end(firstError(log).await())));
    server.listen(0, "127.0.0.1").await();
    server.close().await();
  }
}
