package io.phaseloop.net;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Where the JDK's own check accepts or refuses a peer, and Node does the opposite. */
class TlsTrustTest extends TlsFixture {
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
}
