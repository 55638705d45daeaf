package io.phaseloop.bench.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.Locale;

/** A real server on loopback, which {@code ./servers} stops when this is closed or the JVM ends. */
public final class Database implements AutoCloseable {
  private final Process script;
  private final int port;

  public Database(String kind) throws IOException {
    String untilReleased = "echo $%s_PORT; cat".formatted(kind.toUpperCase(Locale.ROOT));
    script =
        new ProcessBuilder("./servers", "run", kind, "--", "sh", "-c", untilReleased)
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    String line = script.inputReader(UTF_8).readLine();
    if (line == null) {
      throw new IOException(kind + " did not start");
    }
    port = Integer.parseInt(line);
  }

  public int port() {
    return port;
  }

  @Override
  public void close() throws IOException {
    script.getOutputStream().close();
    script.onExit().join();
  }
}
