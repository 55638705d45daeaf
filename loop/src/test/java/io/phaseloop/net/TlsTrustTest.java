package io.phaseloop.net;

import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.SystemException;
import io.phaseloop.net.internal.tls.Credentials;
import io.phaseloop.net.internal.tls.Identity;
import io.phaseloop.net.internal.tls.Pem;
import io.phaseloop.net.internal.tls.PrivateKeys;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Where the JDK's own check accepts or refuses a peer, and Node does the opposite. */
class TlsTrustTest extends TlsFixture {
  private static final TlsOptions NONE = TlsOptions.defaults();

  @ParameterizedTest
  @CsvSource({
    "of-old-root, old-root, localhost, CERT_HAS_EXPIRED",
    "of-old-root, old-root root, localhost, CERT_HAS_EXPIRED",
    "of-old-root, old-root renewed-root, localhost, fine",
    "of-old-middle, new-root old-middle, localhost, CERT_HAS_EXPIRED",
    "ec, old-root limited-root root, localhost, fine",
    "self-signed, old-root root, localhost, DEPTH_ZERO_SELF_SIGNED_CERT",
    "self-signed, old-root, localhost, DEPTH_ZERO_SELF_SIGNED_CERT",
    "inside, limited-root, a.corp.test, fine",
    "outside, limited-root, localhost, CERT_REJECTED",
    "outside, limited-root limited-middle, localhost, CERT_REJECTED"
  })
  void authorityVouchesOnlyWithinItsDatesAndNames(
      String certificate, String authorities, String name, String code) {
    TlsOptions calling = TlsOptions.defaults().servername(name);
    for (String authority : authorities.split(" ", -1)) {
      calling = calling.ca(file(authority + ".pem"));
    }

    assertThat(meet(showing(certificate), calling).client().code()).isEqualTo(code);
  }

  @ParameterizedTest
  @CsvSource({
    "of-for-clients, wide-root, localhost, INVALID_PURPOSE",
    "of-for-clients, for-clients, localhost, INVALID_PURPOSE",
    "of-no-middles, no-middles, localhost, fine",
    "of-below, no-middles, localhost, PATH_LENGTH_EXCEEDED",
    "corp-wildcard, wide-root, open.corp.test, fine",
    "corp-wildcard, wide-root, secret.corp.test, CERT_REJECTED",
    "corp-wildcard, no-secrets, secret.corp.test, CERT_REJECTED",
    "other_host, wide-root, other_host, CERT_REJECTED",
    "other_host, no-secrets, other_host, CERT_REJECTED",
    "of-no-middles, only-for-servers, localhost, fine",
    "of-no-middles, not-for-servers, localhost, INVALID_PURPOSE",
    "of-no-middles, only-for-mail, localhost, INVALID_PURPOSE"
  })
  void authorityVouchesOnlyWithinItsPurposesDepthAndHosts(
      String certificate, String authority, String name, String code) {
    TlsOptions calling = NONE.ca(file(authority + ".pem")).servername(name);

    assertThat(meet(showingRsa(certificate), calling).client().code()).isEqualTo(code);
  }

  @ParameterizedTest
  @CsvSource({
    "of-for-clients, wide-root, fine",
    "of-no-middles, only-for-servers, INVALID_PURPOSE"
  })
  void purposesCountForClientsToo(String certificate, String authority, String code) {
    TlsOptions demanding = SERVER.ca(file(authority + ".pem")).requestCert(true);
    TlsOptions calling = showingRsa(certificate).ca(file("root.pem"));

    assertThat(meet(demanding, calling).server().code()).isEqualTo(code);
  }

  @Test
  void trustingACertificateItselfExcusesNeitherItsPurposeNorItsKey() throws Exception {
    assertThat(meet(showing("client"), NONE.ca(file("client.pem"))).client().code())
        .isEqualTo("INVALID_PURPOSE");
    assertThat(meet(unchecked("short", "short"), NONE.ca(file("short.pem"))).client().error())
        .hasMessageContainingAll("CERT_REJECTED", "768 bits");
  }

  @ParameterizedTest
  @ValueSource(strings = {"odd-entry", "damaged-names"})
  void commonNameDoesNotStandInForNamesThatTheJdkCannotRead(String name) throws Exception {
    TlsOptions calling = NONE.ca(file("wide-root.pem")).servername(name);

    assertThat(meet(unchecked(name, "rsa"), calling).client().code())
        .isIn("ERR_TLS_CERT_ALTNAME_INVALID", "CERT_REJECTED");
  }

  @Test
  void serverPrefersACertificateThatCanPass() {
    for (String unfit : List.of("expired", "future", "client")) {
      for (TlsOptions both :
          List.of(
              showing(unfit).cert(file("ec.pem"), file("ec.key")),
              showing(unfit).cert(file("rsa.pem"), file("rsa.key")))) {
        assertThat(meet(both, CLIENT).client().code()).as(unfit).isEqualTo("fine");
      }
    }
  }

  @Test
  void clientPrefersACertificateThatCanPass() {
    TlsOptions demanding = SERVER.ca(file("root.pem")).requestCert(true);
    TlsOptions calling =
        showing("expired").cert(file("client.pem"), file("ec.key")).ca(file("root.pem"));

    assertThat(meet(demanding, calling).server().code()).isEqualTo("fine");
  }

  @ParameterizedTest
  @CsvSource({"foo.part.test, CN=odd-names", "odd.test, CN=odd-entry"})
  void serverChoosesByEveryNameThatAClientWouldAccept(String name, String subject) {
    TlsOptions several =
        SERVER
            .cert(file("odd-names.pem"), file("ec.key"))
            .cert(file("odd-entry.pem"), file("rsa.key"));

    assertThat(meet(several, NONE.rejectUnauthorized(false).servername(name)).client().peer())
        .isEqualTo(subject);
  }

  @Test
  void serverRefusesTheClientOfAnExpiredAuthority() {
    TlsOptions demanding = SERVER.ca(file("old-root.pem")).requestCert(true);
    TlsOptions calling = CLIENT.cert(file("of-old-root.pem"), file("ec.key"));

    assertThat(meet(demanding, calling).server().code()).isEqualTo("CERT_HAS_EXPIRED");
  }

  @ParameterizedTest
  @CsvSource({
    "odd-names, bank.com, false",
    "odd-names, a.b.two.test, false",
    "odd-names, a.b.inner.test, false",
    "odd-names, foo.part.test, true",
    "odd-names, b_f.part.test, false",
    "odd-names, a_b.any.test, true",
    "odd-names, a_b.c.any.test, false",
    "odd-names, .any.test, false",
    "odd-names, MY_DB, true",
    "odd-names, my_db2, false",
    "odd-names, bücher.test, true",
    "common_name, common_name, true",
    "common_name, other_name, false"
  })
  void wildcardStandsForOneLabelAndANameMayHaveAnUnderscore(
      String certificate, String name, boolean accepted) {
    TlsOptions calling = TlsOptions.defaults().ca(file("new-root.pem")).servername(name);

    assertThat(meet(showing(certificate), calling).client().code())
        .isEqualTo(accepted ? "fine" : "ERR_TLS_CERT_ALTNAME_INVALID");
  }

  private static TlsOptions showingRsa(String certificate) {
    return NONE.cert(file(certificate + ".pem"), file("rsa.key"));
  }

  /** Shows what {@code listen} would refuse to. */
  private static TlsOptions unchecked(String certificate, String key) throws SystemException {
    Identity identity =
        new Identity(
            PrivateKeys.read(Pem.read(file(key + ".key")), null),
            Pem.read(file(certificate + ".pem")).certificates(),
            Set.of(),
            Set.of());
    TlsOptions copy = NONE.requestCert(false);
    copy.values.credentials = Credentials.NONE.withKeys(passphrase -> List.of(identity));
    return copy;
  }
}
