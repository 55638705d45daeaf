package io.phaseloop.net;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchIOException;

import io.phaseloop.Transport;
import io.phaseloop.net.internal.tls.HostNames;
import io.phaseloop.net.internal.tls.TlsContext;
import io.phaseloop.net.internal.tls.TlsErrors;
import java.nio.ByteBuffer;
import java.time.Instant;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Resuming checks no certificate, so it must get no peer past a check. The engines need no socket.
 */
class TlsResumptionTest extends TlsFixture {
  private final TlsOptions serving =
      showing("wildcard").cert(file("shop.pem"), file("rsa.key")).ca(file("root.pem"));
  private final TlsOptions calling =
      showing("client").ca(file("root.pem")).servername("mail.example.test");

  @ParameterizedTest
  @ValueSource(strings = {"TLSv1.3", "TLSv1.2"})
  void secondHandshakeResumesTheSession(String version) throws SSLException {
    TlsOptions client = calling.protocols(version);

    shakeHands(serving, client).putValue("mark", "first");

    assertThat(shakeHands(serving, client).getValue("mark")).isEqualTo("first");
  }

  /** Only TLS 1.2 lets the name in a hello be changed, and shows the certificate in the answer. */
  @Test
  void serverResumesNoSessionUnderAnotherName() throws SSLException {
    TlsOptions client = calling.protocols("TLSv1.2");
    shakeHands(serving, client);
    SSLEngine server = engine(serving, null);

    String hello = step(engine(client, "mail.example.test"), "");
    String answer = step(server, hello.replace("mail.example.test", "shop.example.test"));

    assertThat(answer).contains("shop.example.test");
    assertThat(HostNames.requestedIn(server.getHandshakeSession())).contains("shop.example.test");
  }

  @ParameterizedTest
  @ValueSource(strings = {"TLSv1.3", "TLSv1.2"})
  void optionsThatTrustLessResumeNoSessionOfThoseTheyCameFrom(String version) throws SSLException {
    TlsOptions lenient = TlsOptions.defaults().protocols(version).rejectUnauthorized(false);
    TlsOptions anonymous = CLIENT.protocols(version).servername("mail.example.test");

    shakeHands(serving, lenient);
    shakeHands(serving, anonymous);

    assertThat(refusalOf(serving, lenient.rejectUnauthorized(true)))
        .isEqualTo("UNABLE_TO_VERIFY_LEAF_SIGNATURE");
    assertThat(refusalOf(serving.requestCert(true), anonymous))
        .isEqualTo("ERR_SSL_PEER_DID_NOT_RETURN_A_CERTIFICATE");
  }

  @Test
  void sessionsEndWhenACertificateThatPassedExpires() throws Exception {
    Instant afterExpiry = Instant.parse("+10000-01-02T00:00:00Z");
    TlsOptions demanding = serving.requestCert(true);
    shakeHands(demanding, calling);

    for (TlsOptions side : new TlsOptions[] {demanding, calling}) {
      TlsContext context = run(Transport.NIO, loop -> side.values.credentials.context());
      SSLContext before = context.at(Instant.now());

      assertThat(context.at(Instant.now())).isSameAs(before);
      assertThat(context.at(afterExpiry)).isNotSameAs(before).isSameAs(context.at(afterExpiry));
    }
  }

  private static String refusalOf(TlsOptions serving, TlsOptions calling) {
    return code(TlsErrors.coded(catchIOException(() -> shakeHands(serving, calling))));
  }

  /** Returns the client's session. */
  private static SSLSession shakeHands(TlsOptions serving, TlsOptions calling) throws SSLException {
    SSLEngine server = engine(serving, null);
    SSLEngine client = engine(calling, "mail.example.test");
    String answer = "";
    do {
      answer = step(server, step(client, answer));
    } while (!answer.isEmpty());
    return client.getSession();
  }

  private static SSLEngine engine(TlsOptions options, String host) {
    return run(Transport.NIO, loop -> options.newEngine(host, 443));
  }

  /** Gives an engine these bytes, and returns all that it then has to send. */
  private static String step(SSLEngine engine, String bytes) throws SSLException {
    ByteBuffer in = ISO_8859_1.encode(bytes);
    ByteBuffer out = ByteBuffer.allocate(64 * KIB);
    while (true) {
      switch (engine.getHandshakeStatus()) {
        case NEED_TASK -> engine.getDelegatedTask().run();
        case NEED_WRAP -> engine.wrap(ByteBuffer.allocate(0), out);
        default -> {
          if (!in.hasRemaining()) {
            return ISO_8859_1.decode(out.flip()).toString();
          }
          engine.unwrap(in, ByteBuffer.allocate(64 * KIB));
        }
      }
    }
  }
}
