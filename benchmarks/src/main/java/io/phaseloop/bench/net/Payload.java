package io.phaseloop.bench.net;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Random;
import org.jspecify.annotations.Nullable;

/**
 * What the servers send, and their key. A download is one random block, over and over. Each file is
 * made at its first use, and deleted when the JVM ends.
 */
public final class Payload {
  static final String HELLO = "Hello, World!";
  static final int BLOCK_BYTES = 64 << 10;
  static final int BLOCKS = 16 << 10;
  static final long BYTES = (long) BLOCKS * BLOCK_BYTES;
  public static final String PASSWORD = "benchmark";

  private static @Nullable Path file;
  private static @Nullable Path keyStore;
  private static @Nullable Receipt whole;

  private Payload() {}

  static ByteBuffer block() {
    byte[] bytes = new byte[BLOCK_BYTES];
    new Random(1).nextBytes(bytes);
    return ByteBuffer.allocateDirect(BLOCK_BYTES).put(bytes).flip();
  }

  /** Throws unless this is the {@link Receipt} of a whole download. */
  static void check(String receipt) throws IOException {
    if (whole == null) {
      whole = new Receipt();
      ByteBuffer block = block();
      while (whole.bytes() < BYTES) {
        whole.add(block.clear());
      }
    }
    if (!receipt.equals(whole.toString())) {
      throw new IOException("Length and CRC are " + receipt + ", not " + whole);
    }
  }

  static Path file() throws IOException {
    if (file == null) {
      file = temporary(".bin");
      try (FileChannel out = FileChannel.open(file, StandardOpenOption.WRITE)) {
        Clients.sendPayload(out);
        // Or the system would write it out in the middle of somebody's turn.
        out.force(false);
      }
    }
    return file;
  }

  /** A PKCS#12 store with an RSA key and a certificate signed by it. */
  public static Path keyStore() throws IOException, InterruptedException {
    if (keyStore == null) {
      keyStore = temporary(".p12");
      Files.delete(keyStore);
      Process keytool =
          new ProcessBuilder(
                  Path.of(System.getProperty("java.home"), "bin", "keytool").toString(),
                  "-genkeypair",
                  "-keyalg",
                  "RSA",
                  "-keysize",
                  "2048",
                  "-dname",
                  "CN=localhost",
                  "-storepass",
                  PASSWORD,
                  "-keystore",
                  keyStore.toString())
              .start();
      if (keytool.waitFor() != 0) {
        throw new IOException("keytool exited with status " + keytool.exitValue());
      }
    }
    return keyStore;
  }

  private static Path temporary(String suffix) throws IOException {
    Path made = Files.createTempFile("phaseloop-bench", suffix);
    made.toFile().deleteOnExit();
    return made;
  }
}
