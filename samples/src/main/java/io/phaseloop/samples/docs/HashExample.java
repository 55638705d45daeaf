package io.phaseloop.samples.docs;

import io.phaseloop.Loop;
import io.phaseloop.crypto.Crypto;
import io.phaseloop.crypto.HashStream;
import io.phaseloop.fs.Fs;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;

/** Copies a file and hashes it on the way. */
public final class HashExample {
  private HashExample() {}

  public static void main(String[] args) throws Exception {
    Path in = Files.writeString(Path.of(args[0], "in"), "abc");
    Path out = Path.of(args[0], "out");
    Loop.run(
        loop -> {
          HashStream sha256 = Crypto.createHash("sha256");
          Fs.createReadStream(in)
              .pipeThrough(sha256)
              .pipeTo(Fs.createWriteStream(out))
              .thenCompose(copied -> sha256.digest())
              .thenAccept(digest -> System.out.println(HexFormat.of().formatHex(digest)));
        });
  }
}
