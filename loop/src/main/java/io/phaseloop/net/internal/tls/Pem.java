package io.phaseloop.net.internal.tls;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.phaseloop.SystemException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The blocks of a PEM file or text. Whatever stands between them is a comment. */
public final class Pem {
  /** A bundle of every public authority is a twentieth of this. */
  private static final int MOST_BYTES = 4 * 1024 * 1024;

  /** A block begins a line, or follows the last one as {@code cat} leaves it. */
  private static final Pattern BEGIN =
      Pattern.compile("(?:^|\\G)[\\h\\uFEFF]*+-----BEGIN ([A-Z0-9 ]+)-----", Pattern.MULTILINE);

  private static final Pattern HEADER = Pattern.compile("(Proc-Type|DEK-Info):\\h*(\\S+)");
  private static final Pattern SPACE = Pattern.compile("[\\h\\v]+");

  private static final List<String> CERTIFICATES =
      List.of("CERTIFICATE", "X509 CERTIFICATE", "TRUSTED CERTIFICATE");

  private static final int REJECTED_USES = 0xa0;

  private final String text;
  private final @Nullable Path file;

  private Pem(String text, @Nullable Path file) {
    this.text = text;
    this.file = file;
  }

  /** One block. Its cipher is the {@code DEK-Info} of a key encrypted in OpenSSL's old way. */
  static final class Block {
    final String label;
    final @Nullable String cipher;
    final byte[] bytes;

    Block(String label, @Nullable String cipher, byte[] bytes) {
      this.label = label;
      this.cipher = cipher;
      this.bytes = bytes;
    }
  }

  public static Pem of(String text) {
    return new Pem(text, null);
  }

  /** It blocks, so call it on the pool. */
  public static Pem read(Path file) throws SystemException {
    try (InputStream in = Files.newInputStream(file)) {
      byte[] bytes = in.readNBytes(MOST_BYTES + 1);
      if (bytes.length > MOST_BYTES) {
        throw SystemException.of("EFBIG", "a PEM file may have at most 4 MiB", "load", null);
      }
      return new Pem(new String(bytes, UTF_8), file);
    } catch (IOException e) {
      throw SystemException.from(e, "open").withPath(file);
    }
  }

  /** At least one, in the order of the text. */
  public List<X509Certificate> certificates() throws SystemException {
    return authorities().stream().map(Authority::certificate).toList();
  }

  /** The certificates, each with the purposes that it and its block allow. */
  public List<Authority> authorities() throws SystemException {
    List<Authority> authorities = new ArrayList<>();
    List<Block> blocks = blocks();
    for (Block block : blocks) {
      if (CERTIFICATES.contains(block.label)) {
        try {
          authorities.add(authority(block));
        } catch (CertificateException | RuntimeException e) {
          String which = "certificate " + (authorities.size() + 1);
          throw hasExplicitCurve(block.bytes)
              ? failure("ERR_OSSL_UNSUPPORTED", which + " " + PrivateKeys.EXPLICIT_CURVE, e)
              : failure(
                  "ERR_OSSL_PEM_ASN1_LIB",
                  which + " is damaged or has a key of an unknown form",
                  e);
        }
      }
    }
    if (authorities.isEmpty()) {
      throw missing("a certificate", blocks);
    }
    return authorities;
  }

  /** OpenSSL's own kind of block goes on to list what to trust it for, and what never to. */
  private static Authority authority(Block block) throws CertificateException {
    X509Certificate certificate =
        (X509Certificate)
            CertificateFactory.getInstance("X.509")
                .generateCertificate(new ByteArrayInputStream(block.bytes));
    Set<CertificatePurpose> purposes = CertificatePurpose.of(certificate);
    List<Der> parts = block.label.startsWith("TRUSTED") ? Der.parseAll(block.bytes) : List.of();
    for (Der setting : parts.size() < 2 ? List.<Der>of() : parts.get(1).children()) {
      if (setting.tag == Der.SEQUENCE) {
        purposes.retainAll(CertificatePurpose.listedIn(setting));
      } else if (setting.tag == REJECTED_USES) {
        purposes.removeAll(CertificatePurpose.listedIn(setting));
      }
    }
    return new Authority(certificate, purposes);
  }

  private static boolean hasExplicitCurve(byte[] certificate) {
    try {
      List<Der> fields = Der.parse(certificate).child(0).children();
      // The first version has no field for the version, and starts with the serial number.
      Der publicKey = fields.get(fields.get(0).tag == Der.INTEGER ? 5 : 6);
      return PrivateKeys.hasExplicitCurve(publicKey.child(0));
    } catch (RuntimeException damaged) {
      return false;
    }
  }

  /** The first private key. */
  Block key() throws SystemException {
    List<Block> blocks = blocks();
    return blocks.stream()
        .filter(block -> block.label.endsWith("PRIVATE KEY"))
        .findFirst()
        .orElseThrow(() -> missing("a private key", blocks));
  }

  /** An error that names the file, and never quotes the text. */
  SystemException failure(String code, String description, @Nullable Throwable cause) {
    SystemException failure =
        SystemException.of(code, description, file == null ? "load PEM text" : "load", cause);
    return file == null ? failure : failure.withPath(file);
  }

  private List<Block> blocks() throws SystemException {
    List<Block> blocks = new ArrayList<>();
    Matcher begin = BEGIN.matcher(text);
    for (int from = 0; begin.find(from); ) {
      String label = begin.group(1);
      String endLine = "-----END " + label + "-----";
      int end = text.indexOf("-----", begin.end());
      if (!text.startsWith(endLine, end)) {
        throw failure("ERR_OSSL_PEM_BAD_END_LINE", "a block lacks its line " + endLine, null);
      }
      blocks.add(block(label, text.substring(begin.end(), end)));
      from = end + endLine.length();
    }
    return blocks;
  }

  private Block block(String label, String body) throws SystemException {
    String cipher = null;
    int start = 0;
    for (Matcher header = HEADER.matcher(body); header.find(); start = header.end()) {
      cipher = header.group(1).equals("DEK-Info") ? header.group(2) : cipher;
    }
    try {
      String base64 = SPACE.matcher(body.substring(start)).replaceAll("");
      return new Block(label, cipher, Base64.getDecoder().decode(base64));
    } catch (IllegalArgumentException e) {
      String hint = body.contains("\\n") ? ": it has \\n in place of line breaks" : "";
      throw failure(
          "ERR_OSSL_PEM_BAD_BASE64_DECODE", "the " + label + " block is not Base64" + hint, e);
    }
  }

  private SystemException missing(String expected, List<Block> blocks) {
    String found;
    if (!blocks.isEmpty()) {
      found = "only " + String.join(", ", blocks.stream().map(b -> b.label).distinct().toList());
    } else if (text.isBlank()) {
      found = "nothing";
    } else if (text.contains("B\0E\0G\0I\0N")) {
      found = "UTF-16 text. Save it as UTF-8";
    } else if (text.indexOf('\0') >= 0) {
      found = "binary data, such as DER or a key store. Convert it to PEM, or use keyStore";
    } else {
      found = "no line that starts with -----BEGIN";
    }
    return failure(
        "ERR_OSSL_PEM_NO_START_LINE", "expected " + expected + " but found " + found, null);
  }
}
