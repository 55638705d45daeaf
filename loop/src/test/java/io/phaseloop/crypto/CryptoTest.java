package io.phaseloop.crypto;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.ThrowingSupplier;
import io.phaseloop.WorkerPool;
import io.phaseloop.stream.ReadableStream;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CryptoTest {
  private static final HexFormat HEX = HexFormat.of();

  @ParameterizedTest
  @ValueSource(ints = {1, 4, 5, 300})
  void onlyTheStartOfAStreamIsHashedOnTheLoop(int chunks) throws Exception {
    byte[] data = new byte[chunks * 4096];
    new Random(chunks).nextBytes(data);
    List<ByteBuffer> parts =
        IntStream.range(0, chunks).mapToObj(i -> ByteBuffer.wrap(data, i * 4096, 4096)).toList();
    WorkerPool pool = WorkerPool.builder().build();
    List<byte[]> digests = new ArrayList<>();

    Loop.builder()
        .pool(pool)
        .run(loop -> Crypto.hash("sha256", ReadableStream.from(parts)).thenAccept(digests::add));

    assertThat(digests).containsExactly(MessageDigest.getInstance("SHA-256").digest(data));
    assertThat(pool.cpu().stats().jobsBegun() > 0).isEqualTo(chunks > 4);
  }

  @Test
  void publishedVectorsPass() {
    // FIPS 180, RFC 4231 (case 2) and RFC 6070.
    assertThat(hex(() -> Crypto.hash("SHA-256", UTF_8.encode("abc"))))
        .isEqualTo("ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    assertThat(
            hex(
                () ->
                    Crypto.hmac(
                        "SHA-256", bytes("Jefe"), UTF_8.encode("what do ya want for nothing?"))))
        .isEqualTo("5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");
    assertThat(hex(() -> Crypto.pbkdf2(bytes("password"), bytes("salt"), 4096, 20, "sha1")))
        .isEqualTo("4b007901b765489abead49d926f721d065a429c1");
    assertThat(hex(() -> Crypto.pbkdf2(bytes("pass\0word"), bytes("sa\0lt"), 4096, 16, "sha1")))
        .isEqualTo("56fa6aa75548099dcc37d7f03425e0c3");
  }

  /** The columns hold eight bytes each of what Node 26 gives. */
  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
          md5, 3b07a39fef0ac5d7, f73317646a5c8faa, 727ac01ab32b4883, 3c3bcef25a02b58d
          sha1, c18ebd62bacc0aac, 396bb3562a3fecf0, 5ddca5e56b9a9e3f, 4289b60f26a0b901
          sha224, 7c8d8679d4fa8f5d, 5a39958b21cec739, d02a3b72fd28c7b0, 46714ad6a80ce89f
          sha256, df9226927fd572c1, 6f19007beb3c91c0, bb24a1859d6d1d95, ab9d681c5feee385
          sha384, 08a981d92c716da2, 52b0327f1d7e98e9, 1b1247120f452889, 1973174b610f39ee
          sha512, 4dc8d682d247b286, 0a6085ecea4f7086, 6f08b84ef710e32b, 231471b14b7011e6
          sha512-256, 8fa67b73a730939c, 82c5da7c49b1a70b, 99bb877f13cbd9e1, 264f478bd56fed40
          sha3-256, e7b1fb7e2aafc5df, 4b21fbb02cf3a66d, 1f5b86ae2d9ba172, c7b6f91898f6edd9
          """)
  void resultsEqualNodes(
      String algorithm, String hash, String hmac, String textKey, String rawKey) {
    assertThat(hex(() -> Crypto.hash(algorithm, UTF_8.encode("é€😀")))).startsWith(hash);
    assertThat(hex(() -> Crypto.hmac(algorithm, new byte[0], UTF_8.encode("é€😀"))))
        .startsWith(hmac);
    assertThat(hex(() -> Crypto.pbkdf2(bytes("pässwörd€😀"), new byte[0], 3, 70, algorithm)))
        .hasSize(140)
        .endsWith(textKey);
    assertThat(hex(() -> Crypto.pbkdf2(HEX.parseHex("ff00fe"), bytes("salt"), 3, 8, algorithm)))
        .isEqualTo(rawKey);
  }

  @Test
  void badArgumentsThrowAtTheCall() {
    Loop.run(
        loop -> {
          assertThatThrownBy(() -> Crypto.createHash("sha257"))
              .hasMessageContainingAll("sha257", "SHA-256");
          assertThatThrownBy(() -> Crypto.pbkdf2(bytes("p"), bytes("s"), 0, 1, "sha1"))
              .hasMessage("iterations must be at least 1, not 0");
          assertThatThrownBy(() -> Crypto.randomBytes(-1))
              .hasMessage("count must be at least 0, not -1");
        });
  }

  @Test
  void randomBytesDiffer() {
    assertThat(hex(() -> Crypto.randomBytes(16)))
        .hasSize(32)
        .isNotEqualTo(hex(() -> Crypto.randomBytes(16)));
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 1000, 3_000_000})
  void stagePassesChunksOnAndIsNotMisledByAConsumerThatChangesThem(int chunkSize) {
    byte[] content = new byte[Math.min(chunkSize, 600) * 10_000];
    new Random(chunkSize).nextBytes(content);
    ByteBuffer passed = ByteBuffer.allocate(content.length);
    String expected = hex(() -> Crypto.hmac("sha256", bytes("key"), ByteBuffer.wrap(content)));

    String digest =
        hex(
            () -> {
              HashStream stage = Crypto.createHmac("sha256", bytes("key"));
              chunks(content, chunkSize)
                  .pipeThrough(stage)
                  .onData(
                      chunk -> {
                        passed.put(chunk.duplicate());
                        chunk.put(chunk.limit() - 1, (byte) 0);
                      });
              return stage.digest();
            });

    assertThat(digest).isEqualTo(expected);
    assertThat(passed.flip()).isEqualTo(ByteBuffer.wrap(content));
    assertThat(hex(() -> Crypto.hmac("sha256", bytes("key"), chunks(content, chunkSize))))
        .isEqualTo(expected);
  }

  @Test
  void emptyStreamHasTheDigestOfNothing() {
    assertThat(hex(() -> Crypto.hash("md5", chunks(new byte[0], 1))))
        .isEqualTo("d41d8cd98f00b204e9800998ecf8427e");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 65_536})
  void stageThatNobodyReadsStopsItsSource(int chunkSize) {
    AtomicInteger taken = new AtomicInteger();

    Loop.run(
        loop ->
            ReadableStream.generate(
                    () ->
                        Promise.resolve(
                            taken.incrementAndGet() > 50_000
                                ? null
                                : ByteBuffer.allocate(chunkSize)))
                .pipeThrough(Crypto.createHash("md5")));

    assertThat(taken).hasValueBetween(3, chunkSize == 0 ? 20_000 : 6);
  }

  @Test
  void failureUpstreamRejectsTheDigest() {
    RuntimeException thrown = new IllegalStateException("X");

    assertThatThrownBy(
            () ->
                hex(
                    () ->
                        Crypto.hash(
                            "md5",
                            ReadableStream.<ByteBuffer>generate(() -> Promise.reject(thrown)))))
        .isSameAs(thrown);
    assertThatThrownBy(
            () ->
                hex(
                    () -> {
                      HashStream stage = Crypto.createHash("md5");
                      Promise<byte[]> digest = stage.digest();
                      stage.write(ByteBuffer.allocate(2_000_000));
                      stage.destroy(thrown);
                      return digest;
                    }))
        .isSameAs(thrown);
  }

  @Test
  void aWriteThatIsCutOffFails() {
    Exception reason = new Exception("stop");
    List<Throwable> outcomes = new ArrayList<>();
    Loop.run(
        loop -> {
          HashStream stage = Crypto.createHash("md5");
          stage.onError(error -> {});
          stage.write(ByteBuffer.allocate(2_000_000), outcomes::add);
          stage.destroy(reason);
        });

    assertThat(outcomes).containsExactly(reason);
  }

  private static ReadableStream<ByteBuffer> chunks(byte[] content, int size) {
    List<ByteBuffer> chunks = new ArrayList<>();
    for (int at = 0; at < content.length; at += size) {
      chunks.add(ByteBuffer.wrap(Arrays.copyOfRange(content, at, at + size)));
    }
    return ReadableStream.from(chunks);
  }

  private static byte[] bytes(String text) {
    return text.getBytes(UTF_8);
  }

  private static String hex(ThrowingSupplier<Promise<byte[]>> operation) {
    return HEX.formatHex(Loop.runAndGet(loop -> operation.get()));
  }
}
