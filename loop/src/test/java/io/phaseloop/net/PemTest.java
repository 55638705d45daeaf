package io.phaseloop.net;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Transport;
import io.phaseloop.net.internal.tls.Pem;
import io.phaseloop.net.internal.tls.PrivateKeys;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.util.Arrays;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Certificates and keys as people save them. */
class PemTest extends TlsFixture {
  private static final TlsOptions NONE = TlsOptions.defaults();

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({
    "rsa, rsa.key,",
    "rsa, rsa-pkcs1.key,",
    "rsa, rsa-pkcs1-aes.key, sésame",
    "ec, ec-sec1.key,",
    "ec, ec-sec1-des3.key, sésame",
    "ec, ec-pkcs8-aes.key, sésame",
    "ec, ec-pkcs8-des3.key, sésame",
    "ec, ec-pkcs8-pbe.key, secret",
    "ec, ec-bag.pem, unneeded",
    "ed25519, ed25519.key,"
  })
  void keyLoadsAndSigns(String name, String key, String passphrase) {
    assertThat(meet(options(name + ".pem", key, passphrase), CLIENT).client().peer())
        .isEqualTo("CN=" + name);
  }

  @ParameterizedTest
  @CsvSource({
    "rsa, rsa.key, RSA PRIVATE KEY",
    "rsa, rsa-pkcs1.key, PRIVATE KEY",
    "rsa, rsa-pkcs1-aes.key, ENCRYPTED PRIVATE KEY",
    "ec, ec.key, EC PRIVATE KEY",
    "ec, ec.key, RSA PRIVATE KEY",
    "ec, ec.key, ENCRYPTED PRIVATE KEY",
    "ec, ec-sec1.key, PRIVATE KEY",
    "ec, ec-pkcs8-aes.key, PRIVATE KEY"
  })
  void keyLoadsUnderTheLabelOfAnotherForm(String name, String key, String label)
      throws IOException {
    String text = textOf(key).replaceAll("(BEGIN|END) [A-Z ]*PRIVATE KEY", "$1 " + label);
    TlsOptions options = NONE.certPem(textOf(name + ".pem"), text).passphrase("sésame");

    assertThat(meet(options, CLIENT).client().peer()).isEqualTo("CN=" + name);
  }

  @Test
  void keyThatIsOnlyForPssSigns() {
    assertThat(
            meet(options("pss.pem", "pss.key", null), NONE.ca(file("wide-root.pem")))
                .client()
                .peer())
        .isEqualTo("CN=pss");
  }

  @Test
  void renewedCertificateIsShownThoughTheOldOneComesFirst() throws IOException {
    TlsOptions options = NONE.certPem(textOf("expired.pem") + textOf("ec.pem"), textOf("ec.key"));

    assertThat(meet(options, CLIENT).client().code()).isEqualTo("fine");
  }

  @ParameterizedTest
  @CsvSource({
    "old-cert-cipher, ERR_OSSL_UNSUPPORTED, old or unusual cipher",
    "old-key-cipher, ERR_OSSL_UNSUPPORTED, old or unusual cipher",
    "camellia, ERR_OSSL_UNSUPPORTED, old or unusual cipher",
    "md5, ERR_OSSL_UNSUPPORTED, old or unusual cipher or digest",
    "key-alone, ERR_OSSL_UNSUPPORTED, no certificate",
    "short, ERR_SSL_EE_KEY_TOO_SMALL, 768 bits",
    "koblitz, ERR_OSSL_UNSUPPORTED, curve",
    "damaged-names, ERR_OSSL_PEM_ASN1_LIB, host names are damaged"
  })
  void keyStoreNamesItselfAndTheCause(String name, String code, String words) {
    assertFails(NONE.keyStore(file(name + ".p12"), "secret"), code, words, name + ".p12");
  }

  @Test
  void keyStoreThatIsCutShortOrADirectoryOrMismatchedSaysSo() throws Exception {
    byte[] whole = Files.readAllBytes(file("ec.p12"));
    Path cut = Files.write(folder.resolve("cut.p12"), Arrays.copyOf(whole, whole.length / 2));
    KeyStore mismatched = KeyStore.getInstance("JKS");
    mismatched.load(null, null);
    mismatched.setKeyEntry(
        "site",
        PrivateKeys.read(Pem.read(file("ec.key")), null),
        "secret".toCharArray(),
        Pem.read(file("root.pem")).certificates().toArray(Certificate[]::new));

    assertFails(NONE.keyStore(cut, "secret"), "ERR_OSSL_UNSUPPORTED", "cut short");
    assertFails(NONE.keyStore(folder, "secret"), "EISDIR", folder.toString());
    assertFails(NONE.keyStore(mismatched, "secret"), "ERR_OSSL_X509_KEY_VALUES_MISMATCH", "'site'");
  }

  @Test
  void keyStoreWithTheCiphersOfOlderOpenSslLoads() {
    assertThat(meet(NONE.keyStore(file("rc2.p12"), "secret"), CLIENT).client().peer())
        .isEqualTo("CN=ec");
  }

  static Stream<Named<UnaryOperator<String>>> savings() {
    return Stream.of(
        Named.of("CRLF", text -> text.replace("\n", "\r\n")),
        Named.of("CR", text -> text.replace("\n", "\r")),
        Named.of("byte order mark", text -> "\uFEFF" + text),
        Named.of("comments", text -> "# Für den Test\n" + text + "-- renewed\n"),
        Named.of("indented", text -> text.indent(4)),
        Named.of("blank lines and spaces", text -> text.replace("\n", " \n\n")),
        Named.of("one line", text -> text.replace("\n", " ")),
        Named.of("no last line break", String::strip));
  }

  @ParameterizedTest
  @MethodSource("savings")
  void oneFileWithTheKeyAndAChainInAnyOrderLoads(UnaryOperator<String> save) throws IOException {
    StringBuilder all = new StringBuilder();
    for (String part : new String[] {"middle.pem", "ec-sec1-des3.key", "chained.pem"}) {
      all.append(save.apply(textOf(part)));
    }
    Path both = Files.writeString(folder.resolve("both.pem"), all);

    Side client =
        meet(NONE.cert(both, both).passphrase("sésame"), NONE.caPem(save.apply(textOf("root.pem"))))
            .client();

    assertThat(client.session().peerCertificates())
        .map(each -> each.getSubjectX500Principal().getName())
        .containsExactly("CN=chained", "CN=middle");
  }

  @Test
  void authorityThatIsCommentedOutIsNotTrusted() throws IOException {
    String text = textOf("root.pem").replaceAll("(?m)^", "#") + textOf("self-signed.pem");

    assertThat(meet(SERVER, NONE.caPem(text)).client().code())
        .isEqualTo("UNABLE_TO_VERIFY_LEAF_SIGNATURE");
  }

  @ParameterizedTest
  @CsvSource({
    "short.pem, short.key, , ERR_SSL_EE_KEY_TOO_SMALL, 768 bits",
    "damaged-names.pem, rsa.key, , ERR_OSSL_PEM_ASN1_LIB, host names are damaged",
    "missing.pem, ec.key, , ENOENT, missing.pem",
    "rsa.pem, ec.key, , ERR_OSSL_X509_KEY_VALUES_MISMATCH, does not match the certificate of CN=rsa",
    "ec.pem, rsa.key, , ERR_OSSL_X509_KEY_VALUES_MISMATCH, rsa.key",
    "root.pem, ec.key, , ERR_OSSL_X509_KEY_VALUES_MISMATCH, CN=root",
    "ec.key, ec.pem, , ERR_OSSL_PEM_NO_START_LINE, a certificate but found only PRIVATE KEY",
    "ec.pem, ec.pem, , ERR_OSSL_PEM_NO_START_LINE, a private key but found only CERTIFICATE",
    "ec.der, ec.key, , ERR_OSSL_PEM_NO_START_LINE, DER",
    "ec.pem, ec-pkcs8-aes.key, , ERR_MISSING_PASSPHRASE, encrypted",
    "ec.pem, ec-pkcs8-aes.key, wrong, ERR_OSSL_BAD_DECRYPT, passphrase",
    "ec.pem, ec-sec1-des3.key, wrong, ERR_OSSL_BAD_DECRYPT, passphrase",
    "ec.pem, ec-pkcs8-scrypt.key, sésame, ERR_OSSL_UNSUPPORTED, way of encrypting",
    "ec-explicit.pem, ec.key, , ERR_OSSL_UNSUPPORTED, certificate 1 has explicit curve parameters",
    "ec.pem, ec-explicit.key, , ERR_OSSL_UNSUPPORTED, the key has explicit curve parameters",
    "rsa.pem, rsa-three-primes.key, , ERR_OSSL_UNSUPPORTED, more than two primes",
    "rsa.pem, rsa-three-primes-aes.key, sésame, ERR_OSSL_UNSUPPORTED, more than two primes"
  })
  void listenNamesTheCause(String cert, String key, String passphrase, String code, String words) {
    assertFails(options(cert, key, passphrase), code, words);
  }

  @Test
  void damagedTextIsNamed() throws IOException {
    String cert = textOf("ec.pem");
    String key = textOf("ec.key");
    Path wide = Files.writeString(folder.resolve("wide.pem"), cert, UTF_16);

    assertFails(NONE.certPem(cert.substring(0, 200), key), "ERR_OSSL_PEM_BAD_END_LINE", "END CERT");
    assertFails(
        NONE.certPem(cert.replaceFirst("\n.{64}", ""), key), "ERR_OSSL_PEM_ASN1_LIB", "damaged");
    assertFails(
        NONE.certPem(cert, key.replaceFirst("\n.{64}", "")), "ERR_OSSL_UNSUPPORTED", "damaged");
    assertFails(
        NONE.certPem(cert, key.replace("\n", "\\n")),
        "ERR_OSSL_PEM_BAD_BASE64_DECODE",
        "\\n in place");
    assertFails(NONE.certPem("", key), "ERR_OSSL_PEM_NO_START_LINE", "found nothing");
    assertFails(NONE.cert(wide, file("ec.key")), "ERR_OSSL_PEM_NO_START_LINE", "UTF-16");
    assertFails(NONE, "ERR_MISSING_OPTION", "cert");
  }

  @Test
  void keyStoresLoadOrSayWhyNot() throws Exception {
    char[] password = "secret".toCharArray();
    KeyStore roots = KeyStore.getInstance("JKS");
    roots.load(null, null);
    roots.setCertificateEntry("root", Pem.read(file("root.pem")).certificates().get(0));
    Path jks = folder.resolve("roots.jks");
    try (OutputStream out = Files.newOutputStream(jks)) {
      roots.store(out, password);
    }
    KeyStore loaded = KeyStore.getInstance(file("ec.p12").toFile(), password);

    assertThat(
            meet(NONE.keyStore(loaded, "secret"), NONE.trustStore(jks, "secret")).client().peer())
        .isEqualTo("CN=ec");
    assertFails(NONE.keyStore(file("ec.p12"), "wrong"), "ERR_OSSL_BAD_DECRYPT", "ec.p12");
    assertFails(NONE.keyStore(file("ec.p12"), "sésame"), "ERR_OSSL_BAD_DECRYPT", "ASCII");
    assertFails(NONE.keyStore(file("ec.pem"), "secret"), "ERR_OSSL_UNSUPPORTED", "PKCS#12");
    assertFails(NONE.keyStore(file("missing"), "secret"), "ENOENT", "missing");
    assertFails(NONE.keyStore(jks, "secret"), "ERR_OSSL_UNSUPPORTED", "no private key");
  }

  @Test
  void clientWithABadFileFailsWithTheCause() {
    assertThat(meet(SERVER, NONE.ca(file("ec.key"))).client().error())
        .hasMessageContainingAll("expected a certificate", "ec.key");
  }

  private static TlsOptions options(String cert, String key, String passphrase) {
    TlsOptions options = NONE.cert(file(cert), file(key));
    return passphrase == null ? options : options.passphrase(passphrase);
  }

  private static void assertFails(TlsOptions options, String code, String... words) {
    Throwable error =
        run(Transport.NIO, loop -> failureOf(Tls.createServer(options).unref().listen(ANY_PORT)));

    assertThat(error).hasMessageStartingWith(code + ":").hasMessageContainingAll(words);
  }

  private static String textOf(String name) throws IOException {
    return Files.readString(file(name));
  }
}
