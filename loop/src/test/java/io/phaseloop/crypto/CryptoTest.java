package io.phaseloop.crypto;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;

class CryptoTest {
  @Test
  void pbkdf2GivesThePublishedKey() {
    byte[] key =
        Loop.runAndGet(
            loop ->
                Crypto.pbkdf2(
                    "password".getBytes(UTF_8), "salt".getBytes(UTF_8), 4096, 20, "sha1"));
    assertThat(HexFormat.of().formatHex(key)).isEqualTo("4b007901b765489abead49d926f721d065a429c1");
  }
}
