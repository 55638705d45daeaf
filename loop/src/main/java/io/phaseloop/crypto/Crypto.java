package io.phaseloop.crypto;

import static java.util.Objects.requireNonNull;

import io.phaseloop.AbortSignal;
import io.phaseloop.CheckReturnValue;
import io.phaseloop.Lane;
import io.phaseloop.Promise;
import io.phaseloop.ThrowingSupplier;
import io.phaseloop.WorkerPool;
import io.phaseloop.internal.support.Pools;
import io.phaseloop.internal.support.Ranges;
import io.phaseloop.stream.ReadableStream;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import javax.crypto.Mac;
import org.jspecify.annotations.Nullable;

/**
 * The JDK's digests, key derivation and random bytes, computed in the CPU lane of the calling
 * loop's {@link WorkerPool}. Anything else in the JDK's crypto is one job for {@link Lane#submit}.
 *
 * <pre>{@code
 * Loop.run(
 *     loop -> {
 *       HashStream sha256 = Crypto.createHash("sha256");
 *       Fs.createReadStream(in)
 *           .pipeThrough(sha256)
 *           .pipeTo(Fs.createWriteStream(out))
 *           .thenCompose(copied -> sha256.digest())
 *           .thenAccept(digest -> System.out.println(HexFormat.of().formatHex(digest)));
 *     });
 * }</pre>
 *
 * <p>A digest is named as in Node ({@code sha256}, {@code sha512-256}, {@code sha3-256}) or as in
 * the JDK ({@code SHA-256}); an unknown one throws {@link IllegalArgumentException}. Keys,
 * passwords and salts are copied inside the call. Data keeps its position, and its bytes must not
 * change until the promise settles.
 */
@CheckReturnValue
public final class Crypto {
  private Crypto() {}

  /** The digest of the data. */
  public static Promise<byte[]> hash(String algorithm, ByteBuffer data) {
    return once(lane("Crypto.hash"), Hasher.digest(algorithm), data);
  }

  /**
   * The digest of a stream, which this consumes. Up to 16 KiB are hashed on the loop, where that
   * costs no more than handing them over.
   */
  public static Promise<byte[]> hash(String algorithm, ReadableStream<ByteBuffer> source) {
    return consume(source, new HashStream(lane("Crypto.hash"), Hasher.digest(algorithm)));
  }

  /** A stage that passes bytes on and promises their digest. */
  public static HashStream createHash(String algorithm) {
    return new HashStream(lane("Crypto.createHash"), Hasher.digest(algorithm));
  }

  /** The HMAC of the data. Compare two with {@link java.security.MessageDigest#isEqual}. */
  public static Promise<byte[]> hmac(String algorithm, byte[] key, ByteBuffer data) {
    return once(lane("Crypto.hmac"), Hasher.hmac(algorithm, key), data);
  }

  /** The HMAC of a stream, which this consumes. */
  public static Promise<byte[]> hmac(
      String algorithm, byte[] key, ReadableStream<ByteBuffer> source) {
    return consume(source, new HashStream(lane("Crypto.hmac"), Hasher.hmac(algorithm, key)));
  }

  /** A stage that passes bytes on and promises their HMAC. */
  public static HashStream createHmac(String algorithm, byte[] key) {
    return new HashStream(lane("Crypto.createHmac"), Hasher.hmac(algorithm, key));
  }

  /**
   * Derives a key of {@code length} bytes with PBKDF2 over the HMAC of the named digest. For the
   * key that Node derives from strings, pass their UTF-8 bytes.
   */
  public static Promise<byte[]> pbkdf2(
      byte[] password, byte[] salt, int iterations, int length, String algorithm) {
    return derive(password, salt, iterations, length, algorithm, null);
  }

  /**
   * Like {@link #pbkdf2(byte[], byte[], int, int, String)}; the signal stops it, and rejects it.
   */
  public static Promise<byte[]> pbkdf2(
      byte[] password,
      byte[] salt,
      int iterations,
      int length,
      String algorithm,
      AbortSignal signal) {
    requireNonNull(signal, "signal must not be null");
    return derive(password, salt, iterations, length, algorithm, signal);
  }

  private static Promise<byte[]> derive(
      byte[] password,
      byte[] salt,
      int iterations,
      int length,
      String algorithm,
      @Nullable AbortSignal signal) {
    Lane lane = lane("Crypto.pbkdf2");
    byte[] ownSalt = requireNonNull(salt, "salt must not be null").clone();
    Ranges.checkAtLeast(1, "iterations", iterations);
    Ranges.checkAtLeast(0, "length", length);
    Mac keyed = Algorithms.hmac(algorithm, requireNonNull(password, "password must not be null"));
    ThrowingSupplier<byte[]> job = () -> Pbkdf2.derive(keyed, ownSalt, iterations, length, signal);
    return Pools.unlessAborted(
        signal == null ? lane.submit(job) : lane.submit(job, signal), signal);
  }

  /** Bytes from {@link SecureRandom}, fit for keys and tokens. */
  public static Promise<byte[]> randomBytes(int count) {
    Lane lane = lane("Crypto.randomBytes");
    Ranges.checkAtLeast(0, "count", count);
    return lane.submit(
        () -> {
          byte[] bytes = new byte[count];
          Randomness.SOURCE.nextBytes(bytes);
          return bytes;
        });
  }

  private static Promise<byte[]> once(Lane lane, Hasher hasher, ByteBuffer data) {
    ByteBuffer own = requireNonNull(data, "data must not be null").slice();
    return lane.submit(
        () -> {
          hasher.update().accept(own);
          return hasher.finish().get();
        });
  }

  private static Promise<byte[]> consume(ReadableStream<ByteBuffer> source, HashStream stage) {
    Promise<Void> piped = requireNonNull(source, "source must not be null").pipeTo(stage);
    stage.dropOutput();
    return piped.thenCompose(done -> stage.digest());
  }

  private static Lane lane(String caller) {
    return Pools.current(caller).cpu();
  }

  /** Seeding may block, so it is left to the first job. */
  private static final class Randomness {
    static final SecureRandom SOURCE = new SecureRandom();
  }
}
