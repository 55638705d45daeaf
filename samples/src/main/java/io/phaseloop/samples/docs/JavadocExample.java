package io.phaseloop.samples.docs;

import io.phaseloop.AbortController;
import io.phaseloop.AbortSignal;
import io.phaseloop.Event;
import io.phaseloop.EventEmitter;
import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.Promise;
import io.phaseloop.fs.Fs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** The examples in the Javadoc of {@code io.phaseloop} that the manual does not have. */
public final class JavadocExample {
  private JavadocExample() {}

  public static void main(String[] args) throws IOException {
    Path file = Files.writeString(Path.of(args[0], "name.txt"), "Ada\n");

    try (LoopGroup loops = LoopGroup.start(2)) {
      for (Loop loop : loops.loops()) {
        CompletableFuture<String> text = loop.call(() -> Fs.readText(file));
        System.out.println(loop.name() + " read " + text.join());
      }
    }

    Loop.runAndGet(loop -> greet(file));
    Loop.runAndGet(loop -> readInTime(file, new AbortController()));

    Event<String> joined = Event.named("joined");
    EventEmitter room = new EventEmitter();
    room.on(joined, name -> System.out.println(name + " has joined"));
    room.emit(joined, "Ada");
  }

  private static Promise<Void> greet(Path file) {
    return Fs.readText(file)
        .catchError("ENOENT", missing -> "stranger")
        .then(name -> "Hello, " + name.strip())
        .thenCompose(greeting -> Fs.writeFile(file, greeting));
  }

  private static Promise<String> readInTime(Path file, AbortController shutdown) {
    AbortSignal signal =
        AbortSignal.any(shutdown.signal(), AbortSignal.timeout(Duration.ofSeconds(30)));
    return Fs.readText(file, signal).catchError("ABORT_ERR", aborted -> "given up");
  }
}
