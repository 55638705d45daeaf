package io.phaseloop.samples.docs;

import io.phaseloop.Loop;
import io.phaseloop.fs.Fs;
import io.phaseloop.stream.TextStreams;
import io.phaseloop.stream.WritableStream;
import io.phaseloop.zlib.Zlib;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Compresses a file as a stream, and reads it back line by line. */
public final class ZlibExample {
  private ZlibExample() {}

  public static void main(String[] args) throws IOException {
    Path log = Files.writeString(Path.of(args[0], "app.log"), "started\nstopped\n");
    Path packed = Path.of(args[0], "app.log.gz");

    Loop.run(
        loop ->
            Fs.createReadStream(log)
                .pipeThrough(Zlib.createGzip())
                .pipeTo(Fs.createWriteStream(packed))
                .thenCompose(
                    written ->
                        Fs.createReadStream(packed)
                            .pipeThrough(Zlib.createGunzip())
                            .pipeThrough(TextStreams.lines())
                            .pipeTo(WritableStream.of(System.out::println))));
  }
}
