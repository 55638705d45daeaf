package io.phaseloop.bench.pool;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.phaseloop.Loop;
import io.phaseloop.crypto.Crypto;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.Security;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;
import org.conscrypt.Conscrypt;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** One 32-byte key from PBKDF2 with HMAC-SHA-256. */
@State(Scope.Benchmark)
public class Pbkdf2Bench {
  static final int ITERATIONS = 100_000;
  static final int KEY_START = 0x0394a2ed;

  private static final String PASSWORD = "password";
  private static final byte[] SALT = "salt".getBytes(UTF_8);

  /** Whether this native provider goes first. It has no PBKDF2, so it supplies the HMAC. */
  @Param("false")
  public boolean conscrypt;

  private final Loop loop = Loop.builder().daemon(true).start("phaseloop");

  @Setup
  public void installProvider() {
    if (conscrypt) {
      Security.insertProviderAt(Conscrypt.newProvider(), 1);
    }
  }

  @Benchmark
  public void onPool() {
    check(
        loop.call(() -> Crypto.pbkdf2(PASSWORD.getBytes(UTF_8), SALT, ITERATIONS, 32, "sha256"))
            .join());
  }

  @Benchmark
  public void keyFactory() throws GeneralSecurityException {
    check(
        SecretKeyFactory.getInstance("PBKDF2WithHmacSHA256")
            .generateSecret(new PBEKeySpec(PASSWORD.toCharArray(), SALT, ITERATIONS, 256))
            .getEncoded());
  }

  private static void check(byte[] key) {
    Inputs.check(ByteBuffer.wrap(key).getInt(), KEY_START);
  }
}
