package io.phaseloop.net.internal.tls;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.phaseloop.SystemException;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.Key;
import java.security.KeyFactory;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.interfaces.RSAKey;
import java.security.spec.MGF1ParameterSpec;
import java.security.spec.PKCS8EncodedKeySpec;
import java.security.spec.PSSParameterSpec;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import javax.crypto.Cipher;
import javax.crypto.EncryptedPrivateKeyInfo;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.PBEKeySpec;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/** Brings each form that OpenSSL saves a key in to plain PKCS#8, the one that the JDK reads. */
public final class PrivateKeys {
  static final String EXPLICIT_CURVE =
      "has explicit curve parameters, and the JDK supports only named curves";

  // Object identifiers are in hex, as they are encoded.
  private static final String RSA = "2a864886f70d010101";
  private static final String EC = "2a8648ce3d0201";
  private static final String PBES2 = "2a864886f70d01050d";
  private static final String PBKDF2 = "2a864886f70d01050c";

  private static final Map<String, String> KEY_TYPES =
      Map.of(
          RSA,
          "RSA",
          EC,
          "EC",
          "2a864886f70d01010a",
          "RSASSA-PSS",
          "2b6570",
          "EdDSA",
          "2b6571",
          "EdDSA");

  private static final Map<String, String> DIGESTS =
      Map.of(
          "2a864886f70d0207", "SHA1",
          "2a864886f70d0208", "SHA224",
          "2a864886f70d0209", "SHA256",
          "2a864886f70d020a", "SHA384",
          "2a864886f70d020b", "SHA512");

  private static final List<BlockCipher> CIPHERS =
      List.of(
          new BlockCipher("AES-128-CBC", "608648016503040102", "AES", 16),
          new BlockCipher("AES-192-CBC", "608648016503040116", "AES", 24),
          new BlockCipher("AES-256-CBC", "60864801650304012a", "AES", 32),
          new BlockCipher("DES-EDE3-CBC", "2a864886f70d0307", "DESede", 24));

  private static final int NULL = 0x05;
  private static final int CURVE = 0xa0;
  private static final int FIELDS_WITH_TWO_PRIMES = 9;

  /** The least that OpenSSL uses or accepts, and that the JDK accepts in a chain. */
  private static final int LEAST_RSA_BITS = 1024;

  private static final List<String> LABELS =
      List.of("PRIVATE KEY", "ENCRYPTED PRIVATE KEY", "RSA PRIVATE KEY", "EC PRIVATE KEY");

  private PrivateKeys() {}

  public static PrivateKey read(Pem pem, @Nullable String passphrase) throws SystemException {
    Pem.Block block = pem.key();
    if (!LABELS.contains(block.label)) {
      throw pem.failure(
          "ERR_OSSL_UNSUPPORTED",
          "expected a PKCS#1, SEC1 or PKCS#8 key but found " + block.label,
          null);
    }
    boolean encrypted = block.cipher != null || isEncryptedPkcs8(block.bytes);
    if (encrypted && passphrase == null) {
      throw pem.failure("ERR_MISSING_PASSPHRASE", "the key is encrypted: give a passphrase", null);
    }
    try {
      byte[] bytes = encrypted && passphrase != null ? decrypt(block, passphrase) : block.bytes;
      byte[] pkcs8 = toPkcs8(bytes);
      String type = typeOf(Der.parse(pkcs8));
      return KeyFactory.getInstance(type).generatePrivate(new PKCS8EncodedKeySpec(pkcs8));
    } catch (NoSuchAlgorithmException e) {
      throw pem.failure("ERR_OSSL_UNSUPPORTED", String.valueOf(e.getMessage()), e);
    } catch (GeneralSecurityException | IOException | RuntimeException e) {
      // One wrong passphrase in 256 gets past the cipher's padding, and shows only as damage.
      throw encrypted
          ? pem.failure("ERR_OSSL_BAD_DECRYPT", "the passphrase does not open the key", e)
          : pem.failure("ERR_OSSL_UNSUPPORTED", "the key is damaged or on an unknown curve", e);
    }
  }

  static boolean isForTls(PrivateKey key) {
    return KEY_TYPES.containsValue(key.getAlgorithm());
  }

  /** Null unless the key, private or public, is too short. */
  static @Nullable String weaknessOf(Key key) {
    return key instanceof RSAKey rsa && rsa.getModulus().bitLength() < LEAST_RSA_BITS
        ? "the RSA key has %s bits, which is too short: TLS needs %s, and 2048 is usual"
            .formatted(rsa.getModulus().bitLength(), LEAST_RSA_BITS)
        : null;
  }

  /** One that suits a key for TLS. */
  static Signature signatureFor(PrivateKey key) throws GeneralSecurityException {
    return switch (key.getAlgorithm()) {
      case "RSA" -> Signature.getInstance("SHA256withRSA");
      case "EC" -> Signature.getInstance("SHA256withECDSA");
      case "RSASSA-PSS" -> {
        Signature signature = Signature.getInstance("RSASSA-PSS");
        signature.setParameter(
            key instanceof RSAKey rsa && rsa.getParams() != null
                ? rsa.getParams()
                : new PSSParameterSpec("SHA-256", "MGF1", MGF1ParameterSpec.SHA256, 32, 1));
        yield signature;
      }
      default -> Signature.getInstance("EdDSA");
    };
  }

  /** Whether a key's algorithm gives its curve as numbers. The JDK reads only a curve's name. */
  static boolean hasExplicitCurve(Der algorithm) {
    return algorithm.child(0).hex().equals(EC) && algorithm.child(1).tag == Der.SEQUENCE;
  }

  /** Refuses the sound keys that the JDK would take for damaged ones. */
  private static String typeOf(Der pkcs8) throws NoSuchAlgorithmException {
    String type = known(KEY_TYPES.get(pkcs8.child(1).child(0).hex()), "type");
    if (hasExplicitCurve(pkcs8.child(1))) {
      throw new NoSuchAlgorithmException(
          "the key " + EXPLICIT_CURVE + ". Convert it with openssl ec -param_enc named_curve");
    }
    if (type.startsWith("RSA")
        && Der.parse(pkcs8.child(2).content).children().size() > FIELDS_WITH_TWO_PRIMES) {
      throw new NoSuchAlgorithmException(
          "the RSA key has more than two primes, which the JDK does not support");
    }
    return type;
  }

  /** Whether the key is encrypted PKCS#8. Every other form starts with a version number. */
  private static boolean isEncryptedPkcs8(byte[] key) {
    try {
      return Der.parse(key).child(0).tag == Der.SEQUENCE;
    } catch (RuntimeException damaged) {
      return false;
    }
  }

  /** The field after the version tells the key's form. The PEM label is often wrong. */
  private static byte[] toPkcs8(byte[] key) {
    List<Der> fields = Der.parse(key).children();
    return switch (fields.get(1).tag) {
      case Der.INTEGER -> wrap(RSA, Der.encode(NULL), key);
      case Der.OCTETS ->
          wrap(
              EC, fields.stream().filter(f -> f.tag == CURVE).findAny().orElseThrow().content, key);
      default -> key;
    };
  }

  private static byte[] wrap(String type, byte[] parameters, byte[] key) {
    byte[] id = Der.encode(Der.OBJECT_ID, HexFormat.of().parseHex(type));
    return Der.encode(
        Der.SEQUENCE,
        Der.encode(Der.INTEGER, new byte[1]),
        Der.encode(Der.SEQUENCE, id, parameters),
        Der.encode(Der.OCTETS, key));
  }

  private static byte[] decrypt(Pem.Block block, String passphrase)
      throws GeneralSecurityException, IOException {
    if (block.cipher != null) {
      return decryptTraditional(block.cipher.split(",", 2), block.bytes, passphrase);
    }
    Der whole = Der.parse(block.bytes);
    if (whole.child(0).child(0).hex().equals(PBES2)) {
      return decryptPbes2(whole.child(0).child(1), whole.child(1).content, passphrase);
    }
    EncryptedPrivateKeyInfo info = new EncryptedPrivateKeyInfo(block.bytes);
    SecretKeyFactory keys = SecretKeyFactory.getInstance(info.getAlgName());
    return info.getKeySpec(keys.generateSecret(new PBEKeySpec(passphrase.toCharArray())))
        .getEncoded();
  }

  /** The JDK's own PBES2 lacks triple DES, which {@code openssl req} uses by default. */
  private static byte[] decryptPbes2(Der scheme, byte[] data, String passphrase)
      throws GeneralSecurityException {
    Der derivation = scheme.child(0);
    if (!derivation.child(0).hex().equals(PBKDF2)) {
      throw unknown("way of encrypting");
    }
    BlockCipher cipher = cipher(scheme.child(1).child(0).hex());
    List<Der> settings = derivation.child(1).children();
    Der last = settings.get(settings.size() - 1);
    String digest =
        last.tag == Der.SEQUENCE ? known(DIGESTS.get(last.child(0).hex()), "digest") : "SHA1";
    PBEKeySpec spec =
        new PBEKeySpec(
            passphrase.toCharArray(),
            settings.get(0).content,
            settings.get(1).intValue(),
            cipher.keyBytes * Byte.SIZE);
    byte[] key =
        SecretKeyFactory.getInstance("PBKDF2WithHmac" + digest).generateSecret(spec).getEncoded();
    return cipher.decrypt(key, scheme.child(1).child(1).content, data);
  }

  /** The key is a chain of MD5 digests of the passphrase and the start of the vector. */
  private static byte[] decryptTraditional(String[] nameAndVector, byte[] data, String passphrase)
      throws GeneralSecurityException {
    BlockCipher cipher = cipher(nameAndVector[0]);
    byte[] vector = HexFormat.of().parseHex(nameAndVector[1]);
    MessageDigest md5 = MessageDigest.getInstance("MD5");
    byte[] key = new byte[0];
    while (key.length < cipher.keyBytes) {
      md5.update(key, Math.max(0, key.length - 16), Math.min(16, key.length));
      md5.update(passphrase.getBytes(UTF_8));
      md5.update(vector, 0, 8);
      key = Arrays.copyOf(key, key.length + 16);
      md5.digest(key, key.length - 16, 16);
    }
    return cipher.decrypt(key, vector, data);
  }

  private static BlockCipher cipher(String nameOrId) throws NoSuchAlgorithmException {
    return CIPHERS.stream()
        .filter(cipher -> cipher.name.equals(nameOrId) || cipher.id.equals(nameOrId))
        .findAny()
        .orElseThrow(() -> unknown("cipher"));
  }

  private static String known(@Nullable String name, String what) throws NoSuchAlgorithmException {
    if (name == null) {
      throw unknown(what);
    }
    return name;
  }

  private static NoSuchAlgorithmException unknown(String what) {
    return new NoSuchAlgorithmException("the key's " + what + " is not supported");
  }

  private record BlockCipher(String name, String id, String algorithm, int keyBytes) {
    @SuppressWarnings("InsecureCryptoUsage") // The file has chosen the cipher.
    byte[] decrypt(byte[] key, byte[] vector, byte[] data) throws GeneralSecurityException {
      Cipher cipher = Cipher.getInstance(algorithm + "/CBC/PKCS5Padding");
      cipher.init(
          Cipher.DECRYPT_MODE,
          new SecretKeySpec(key, 0, keyBytes, algorithm),
          new IvParameterSpec(vector));
      return cipher.doFinal(data);
    }
  }
}
