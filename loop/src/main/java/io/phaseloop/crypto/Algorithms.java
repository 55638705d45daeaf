package io.phaseloop.crypto;

import static java.util.Objects.requireNonNull;

import java.security.InvalidKeyException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.Security;
import java.util.Locale;
import java.util.Map;
import java.util.TreeSet;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** Finds the JDK's digests and HMACs by Node's names or the JDK's own. */
final class Algorithms {
  private static final Map<String, String> NODE_NAMES =
      Map.of(
          "SHA1", "SHA-1",
          "SHA224", "SHA-224",
          "SHA256", "SHA-256",
          "SHA384", "SHA-384",
          "SHA512", "SHA-512",
          "SHA512-224", "SHA-512/224",
          "SHA512-256", "SHA-512/256");

  private Algorithms() {}

  static MessageDigest digest(String algorithm) {
    try {
      return MessageDigest.getInstance(jdkName(algorithm));
    } catch (NoSuchAlgorithmException e) {
      throw unknown(algorithm, e);
    }
  }

  static Mac hmac(String algorithm, byte[] key) {
    requireNonNull(key, "key must not be null");
    String name = "Hmac" + jdkName(algorithm).replace("SHA-", "SHA");
    try {
      Mac mac = Mac.getInstance(name);
      // The JDK refuses an empty key. HMAC pads keys with zeros, so one zero is the same key.
      mac.init(new SecretKeySpec(key.length == 0 ? new byte[1] : key, name));
      return mac;
    } catch (NoSuchAlgorithmException e) {
      throw unknown(algorithm, e);
    } catch (InvalidKeyException e) {
      throw new IllegalArgumentException("The key does not suit " + name, e);
    }
  }

  private static String jdkName(String algorithm) {
    String name = requireNonNull(algorithm, "algorithm must not be null").toUpperCase(Locale.ROOT);
    return NODE_NAMES.getOrDefault(name, name);
  }

  private static IllegalArgumentException unknown(String algorithm, Exception cause) {
    return new IllegalArgumentException(
        "The digest \"%s\" is not available for this. The JVM has %s"
            .formatted(algorithm, new TreeSet<>(Security.getAlgorithms("MessageDigest"))),
        cause);
  }
}
