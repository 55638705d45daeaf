package io.phaseloop.samples.docs;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.phaseloop.Loop;
import io.phaseloop.fs.Fs;
import io.phaseloop.reactor.LoopFlux;
import io.phaseloop.stream.HighWaterMark;
import io.phaseloop.stream.TextStreams;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import reactor.core.publisher.Flux;

/** Streams on either side of a Reactor pipeline, and its two transformers. */
public final class StreamBridgeExample {
  private StreamBridgeExample() {}

  public static void main(String[] args) throws IOException {
    Path in = Files.writeString(Path.of(args[0], "in.log"), "INFO up\nERROR down\n");
    Path out = Path.of(args[0], "out.log");

    try (Loop loop = Loop.start("files")) {
      Flux<ByteBuffer> errors =
          LoopFlux.read(loop, () -> Fs.createReadStream(in))
              .transform(LoopFlux.through(loop, TextStreams::lines))
              .filter(line -> line.startsWith("ERROR"))
              .map(line -> UTF_8.encode(line + "\n"));

      LoopFlux.write(errors, loop, () -> Fs.createWriteStream(out)).block();
      System.out.print(Files.readString(out));

      Flux<String> documents = Flux.just("short", "long ".repeat(1_000_000));

      Flux<String> onLoop =
          documents.transform(
              LoopFlux.publishOn(loop, HighWaterMark.weighed(1 << 20, String::length)));

      System.out.println(onLoop.count().block() + " documents");
    }
  }
}
