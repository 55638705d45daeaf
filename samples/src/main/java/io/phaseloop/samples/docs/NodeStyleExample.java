package io.phaseloop.samples.docs;

import io.phaseloop.Loop;
import io.phaseloop.fs.Fs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** Node's classic order, inside an I/O callback. */
public final class NodeStyleExample {
  private NodeStyleExample() {}

  public static void main(String[] args) throws IOException {
    Path file = Files.writeString(Path.of(args[0], "hello.txt"), "Hello");

    Loop.run(
        loop ->
            Fs.readFile(file)
                .thenAccept(
                    bytes -> {
                      loop.setTimeout(() -> System.out.println("timeout"), Duration.ZERO);
                      loop.setImmediate(() -> System.out.println("immediate"));
                      loop.nextTick(() -> System.out.println("tick"));
                      System.out.println("read " + bytes.remaining() + " bytes");
                    }));
  }
}
