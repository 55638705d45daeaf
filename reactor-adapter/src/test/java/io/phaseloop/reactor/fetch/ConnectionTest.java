package io.phaseloop.reactor.fetch;

import static io.phaseloop.reactor.fetch.Fetch.fetch;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.AbortController;
import io.phaseloop.Promise;
import io.phaseloop.SystemException;
import io.phaseloop.http.Http;
import io.phaseloop.http.HttpOptions;
import io.phaseloop.net.Net;
import io.phaseloop.net.Server;
import io.phaseloop.net.Socket;
import io.phaseloop.net.SocketOptions;
import io.phaseloop.net.TlsOptions;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ConnectionTest extends FetchFixture {
  private static final String OK = wire("HTTP/1.1 200 OK\nContent-Length: 2\n\nok");
  private static final Path KEYS = Path.of("src/test/resources/certificates");
  private static final TlsOptions TRUST = TlsOptions.defaults().ca(KEYS.resolve("ca.pem"));
  private static final TlsOptions OWN =
      TRUST.cert(KEYS.resolve("cert.pem"), KEYS.resolve("key.pem"));
  private static final List<InetAddress> LOOPBACK = List.of(InetAddress.getLoopbackAddress());

  @Test
  void callsShareAConnectionReadOrNotUntilItIsIdle() {
    String url = raw(socket -> socket.write(OK));
    for (int i = 0; i < 5; i++) {
      test.await(fetch(url).thenCompose(unread -> fetch(url)).thenCompose(Response::text));
      test.advance(Duration.ofSeconds(3));
    }
    assertThat(connections).hasSize(1).noneMatch(Socket::isClosed);
    test.advance(Duration.ofSeconds(1));
    assertThat(connections).allMatch(Socket::isClosed);
    assertThat(text(url, GET)).isEqualTo("ok");
  }

  @Test
  void connectionThatTheServerClosedIsNotUsed() {
    String url = raw(socket -> socket.end(OK));
    assertThat(text(url, GET)).isEqualTo("ok");
    settle();
    assertThat(text(url, POST.body("x"))).isEqualTo("ok");
  }

  @Test
  void noCallWaitsForAnother() {
    String url =
        raw(
            socket -> {
              if (connections.size() == 100 && socket.equals(connections.get(99))) {
                test.loop()
                    .setTimeout(
                        () -> connections.forEach(each -> each.write(OK)), Duration.ofSeconds(1));
              }
            });
    List<Promise<String>> calls = new ArrayList<>();
    for (int i = 0; i < 100; i++) {
      calls.add(fetch(url).thenCompose(Response::text));
    }
    assertThat(test.await(Promise.all(calls))).containsOnly("ok");
  }

  @Test
  void abortWhileConnectingSendsNothing() {
    List<Socket> asked = new ArrayList<>();
    AbortController controller = new AbortController();
    Promise<Response> call = fetch(raw(asked::add), GET.signal(controller.signal()));
    controller.abort();
    assertThat(code(call)).isEqualTo("ABORT_ERR");
    test.advance(Duration.ofSeconds(5));
    assertThat(asked).isEmpty();
    assertThat(connections).allMatch(Socket::isClosed);
  }

  @Test
  void refusalAndFailedLookupHaveNodesCodes() {
    Server server = Net.createServer();
    String url = listen(server);
    test.await(server.close());
    assertThat(failure(fetch(url + "/?secret")))
        .hasMessage("ECONNREFUSED: connection refused, connect " + url.substring(7));
    FetchOptions stub = GET.lookup(host -> Promise.reject(SystemException.of("ENOTFOUND", "stub")));
    assertThat(code(fetch("http://name.test/", stub))).isEqualTo("ENOTFOUND");
  }

  @Test
  void nameGoesToTheLookupAndIntoTheHostHeader() {
    String url = echo("host").replace("127.0.0.1", "name.test");
    assertThat(text(url, GET.lookup(host -> Promise.resolve(LOOPBACK))))
        .isEqualTo("GET / %s <>", url.substring(7));
  }

  @Test
  void tlsChecksTheServer() {
    String url = secure(OWN, echoing());
    assertThat(text(url, POST.tls(TRUST).body("a"))).isEqualTo("POST / <a>");
    assertThat(text(url, POST.tls(TRUST).body("b".repeat(500_000)))).hasSize(500_009);
    assertThat(code(fetch(url))).isEqualTo("UNABLE_TO_VERIFY_LEAF_SIGNATURE");
    FetchOptions stub = GET.tls(TRUST).lookup(host -> Promise.resolve(LOOPBACK));
    assertThat(code(fetch(url.replace("127.0.0.1", "name.test"), stub)))
        .isEqualTo("ERR_TLS_CERT_ALTNAME_INVALID");
    assertThat(code(fetch(echo().replace("http", "https"))))
        .isEqualTo("ERR_SSL_WRONG_VERSION_NUMBER");
    assertThat(code(fetch(raw(socket -> {}).replace("http", "https"))))
        .isEqualTo("UND_ERR_CONNECT_TIMEOUT");
  }

  @Test
  void largeBodyPausesAndResumesUnderTls() {
    String url =
        secure(
            OWN,
            (request, response) -> {
              response.end(ByteBuffer.allocate(1 << 21));
              return Promise.resolve();
            });
    Response response = test.await(fetch(url, GET.tls(TRUST)));
    settle();
    assertThat(test.await(response.bytes()).remaining()).isEqualTo(1 << 21);
  }

  @Test
  void clientCertificateStaysWithItsOrigin() {
    TlsOptions asking = OWN.requestCert(true).rejectUnauthorized(false);
    Http.AsyncHandler counting =
        (request, response) -> {
          response.setHeader(
              "certificates", "" + request.socket().tls().orElseThrow().peerCertificates().size());
          return echoing().handle(request, response);
        };
    String home = secure(asking, counting);
    String away = secure(asking, counting);
    assertThat(test.await(fetch(home + "/302?to=/", GET.tls(OWN))).headers().get("certificates"))
        .isEqualTo("1");
    assertThat(
            test.await(fetch(home + "/302?to=" + away, GET.tls(OWN))).headers().get("certificates"))
        .isEqualTo("0");
  }

  private String secure(TlsOptions tls, Http.AsyncHandler handler) {
    HttpOptions options = HttpOptions.defaults().socket(SocketOptions.defaults().tls(tls));
    return listen(Http.createAsyncServer(options, handler)).replace("http", "https");
  }
}
