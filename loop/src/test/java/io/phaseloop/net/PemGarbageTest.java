package io.phaseloop.net;

import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.SystemException;
import io.phaseloop.net.internal.tls.Identity;
import io.phaseloop.net.internal.tls.Pem;
import io.phaseloop.testing.Certificates;
import java.nio.file.Files;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import java.util.Base64;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Seeded damage to each form of key, and to a certificate: in the text, and in its DER. */
class PemGarbageTest {
  private static final Pattern BASE64 = Pattern.compile("(?m)(^[A-Za-z0-9+/=]+\\R)+");
  private static final byte[] LIKELY = {0, 1, 2, 4, 6, 0x30, 0x7f, -0x80, -0x7f, -0x7c, -0x60, -1};

  @ParameterizedTest
  @CsvSource({
    "rsa.pem, rsa-pkcs1.key, false,",
    "rsa.pem, rsa-pkcs1-aes.key, false, sésame",
    "ec.pem, ec.key, false,",
    "ec.pem, ec-sec1.key, false,",
    "ec.pem, ec-pkcs8-aes.key, false, sésame",
    "ec.pem, ec-pkcs8-pbe.key, false, secret",
    "ed25519.pem, ed25519.key, false,",
    "rsa.pem, rsa.key, true,",
    "ec.pem, ec.key, true,",
    "ed25519.pem, ed25519.key, true,"
  })
  void damagedFileLoadsOrFailsWithACode(
      String certificateName, String keyName, boolean damagesCertificate, String passphrase)
      throws Exception {
    String certificate = Files.readString(Certificates.file(certificateName));
    String key = Files.readString(Certificates.file(keyName));
    Set<String> codes = new TreeSet<>();
    for (int seed = 0; seed < 80; seed++) {
      Random random = new Random(seed * 0x9E3779B97F4A7C15L);
      try {
        Identity.of(
            Pem.of(damagesCertificate ? damage(certificate, random) : certificate),
            Pem.of(damagesCertificate ? key : damage(key, random)),
            passphrase);
      } catch (SystemException refused) {
        codes.add(refused.code());
      } catch (GeneralSecurityException | RuntimeException unexplained) {
        throw new AssertionError("seed " + seed, unexplained);
      }
    }
    assertThat(codes).hasSizeGreaterThan(2).allMatch(code -> code.startsWith("ERR_"));
  }

  private static String damage(String text, Random random) {
    int at = random.nextInt(text.length());
    return switch (random.nextInt(8)) {
      case 0 -> text.substring(0, at);
      case 1 -> text.substring(0, at) + (char) random.nextInt(256) + text.substring(at + 1);
      default ->
          BASE64
              .matcher(text)
              .replaceFirst(
                  block -> {
                    byte[] der = damage(Base64.getMimeDecoder().decode(block.group()), random);
                    return Base64.getMimeEncoder().encodeToString(der) + "\n";
                  });
    };
  }

  private static byte[] damage(byte[] der, Random random) {
    int at = random.nextInt(der.length);
    switch (random.nextInt(5)) {
      case 0 -> {
        return Arrays.copyOf(der, at);
      }
      case 1, 2 -> der[at] ^= (byte) (1 << random.nextInt(8));
      default -> der[at] = LIKELY[random.nextInt(LIKELY.length)];
    }
    return der;
  }
}
