package io.phaseloop.dns;

import static io.phaseloop.dns.TestServer.ASKED;
import static io.phaseloop.dns.TestServer.TRUNCATED;
import static io.phaseloop.dns.TestServer.answer;
import static io.phaseloop.dns.TestServer.code;
import static io.phaseloop.dns.TestServer.name;
import static io.phaseloop.dns.TestServer.record;
import static io.phaseloop.dns.TestServer.shorts;
import static io.phaseloop.dns.TestServer.texts;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.netty.util.NetUtil;
import io.phaseloop.AbortController;
import io.phaseloop.AbortException;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.SystemException;
import io.phaseloop.ThrowingSupplier;
import io.phaseloop.Transport;
import io.phaseloop.WorkerPool;
import io.phaseloop.dns.TestServer.Question;
import io.phaseloop.dns.TestServer.Reply;
import io.phaseloop.testing.EachTransport;
import io.phaseloop.testing.VirtualClock;
import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Every query goes to a server of the test's own. */
class DnsResolverTest {
  private static final byte[] ADDRESS = {(byte) 192, 0, 2, 1};
  private static final Reply ONE_ADDRESS = answer(record(ASKED, 1, ADDRESS));

  @EachTransport
  void readsEachTypeOfRecordWithoutThePool(Transport transport) throws IOException {
    Map<Integer, Reply> zone =
        Map.of(
            1, answer(record(ASKED, 1, ADDRESS), record(ASKED, 1, shorts(0xc000, 0x202))),
            28, answer(record(ASKED, 28, shorts(0x2001, 0xdb8, 0, 0, 0, 0, 0, 1))),
            5, answer(record(ASKED, 5, texts("real"), ASKED)),
            15,
                answer(
                    record(ASKED, 15, shorts(10), texts("mail"), ASKED),
                    record(ASKED, 15, shorts(0), new byte[1])),
            33, answer(record(ASKED, 33, shorts(1, 2, 50_000), texts("node"), ASKED)),
            16, answer(record(ASKED, 16, texts("v=1 ", "\u00ff")), record(ASKED, 16, texts(""))));
    WorkerPool pool = WorkerPool.builder().build();
    try (TestServer server = new TestServer(question -> zone.get(question.type()))) {
      DnsResolver dns = server.resolver();

      List<List<?>> found =
          Loop.builder()
              .transport(transport)
              .pool(pool)
              .runAndGet(
                  loop ->
                      Promise.<List<?>>all(
                          List.of(
                              dns.resolve4("a.test"),
                              dns.resolve6("a.test"),
                              dns.resolveCname("a.test"),
                              dns.resolveMx("a.test."),
                              dns.resolveSrv("_x._tcp.a.test"),
                              dns.resolveTxt("A.Test"))));

      assertThat(found)
          .containsExactly(
              List.of(InetAddress.getByName("192.0.2.1"), InetAddress.getByName("192.0.2.2")),
              List.of(InetAddress.getByName("2001:db8::1")),
              List.of("real.a.test"),
              List.of(new MxRecord(10, "mail.a.test"), new MxRecord(0, "")),
              List.of(new SrvRecord(1, 2, 50_000, "node._x._tcp.a.test")),
              List.of(List.of("v=1 ", "\u00ff"), List.of("")));
      assertThat(pool.lanes()).allMatch(lane -> lane.stats().jobsBegun() == 0);
    }
  }

  @Test
  void reverseAndInternationalNamesAreAskedInTheirWireForm() throws IOException {
    try (TestServer server =
        new TestServer(
            q -> q.type() == 12 ? answer(record(ASKED, 12, name("a.test"))) : ONE_ADDRESS)) {
      DnsResolver dns = server.resolver();

      assertThat(ask(() -> dns.reverse(InetAddress.getByName("192.0.2.1"))))
          .containsExactly("a.test");
      ask(() -> dns.reverse(InetAddress.getByName("2001:db8::1f")));
      ask(() -> dns.resolve4("b\u00fccher.test"));

      assertThat(server.questions)
          .extracting(Question::name)
          .containsExactly(
              "1.2.0.192.in-addr.arpa",
              "f.1." + "0.".repeat(22) + "8.b.d.0.1.0.0.2.ip6.arpa",
              "xn--bcher-kva.test");
    }
  }

  @Test
  void aliasesAreFollowedAndRecordsOfOtherNamesLeftOut() throws IOException {
    Reply reply =
        answer(
            record(ASKED, 5, name("B.test")),
            record(name("other.test"), 1, new byte[4]),
            record(name("b.test"), 1, ADDRESS));
    try (TestServer server = new TestServer(question -> reply)) {
      assertThat(ask(() -> server.resolver().resolve4("a.test")))
          .containsExactly(InetAddress.getByAddress(ADDRESS));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "0, ENODATA, 1",
    "3, ENOTFOUND, 1",
    "1, EFORMERR, 3",
    "2, ESERVFAIL, 3",
    "4, ENOTIMP, 3",
    "5, EREFUSED, 3"
  })
  void onlyAFailureOfTheServerIsTriedAgain(int code, String expected, int tries)
      throws IOException {
    try (TestServer server = new TestServer(question -> code(code))) {
      assertThat(failure(() -> server.resolver().resolveMx("a.test")))
          .hasMessageStartingWith(expected)
          .hasMessageContaining("queryMx 'a.test'");
      assertThat(server.questions).hasSize(tries);
    }
  }

  @Test
  void aMalformedRecordIsAnError() throws IOException {
    try (TestServer server =
        new TestServer(q -> answer(record(ASKED, q.type(), new byte[] {9, 1})))) {
      assertThat(failure(() -> server.resolver().resolve4("a.test")).code()).isEqualTo("EBADRESP");
      assertThat(failure(() -> server.resolver().resolveTxt("a.test")).code())
          .isEqualTo("EBADRESP");
    }
  }

  @Test
  void aSilentServerTimesOutAndLeavesNothingToWaitFor() throws IOException {
    VirtualClock clock = new VirtualClock();
    try (TestServer silent = new TestServer(question -> null)) {
      assertThatThrownBy(
              () ->
                  Loop.builder()
                      .clock(clock)
                      .runAndGet(
                          loop -> {
                            clock.stepWith(loop, Duration.ofMillis(10));
                            return silent
                                .resolver()
                                .resolve4("a.test")
                                .catchError(error -> List.of())
                                .thenCompose(none -> silent.resolver().tries(1).resolve4("b.test"));
                          }))
          .hasMessageContaining("ETIMEOUT: no answer in PT3S, queryA 'b.test'");
      assertThat(clock.millis()).isBetween(12_000L, 12_500L);
    }
  }

  @Test
  void theNextServerIsAskedWhenOneFails() throws IOException {
    try (TestServer broken = new TestServer(question -> code(2));
        TestServer sound = new TestServer(question -> ONE_ADDRESS)) {
      DnsResolver dns = DnsResolver.of(List.of(broken.address(), sound.address()));

      assertThat(ask(() -> dns.resolve4("a.test"))).hasSize(1);
      assertThat(broken.questions).hasSize(1);
    }
  }

  @EachTransport
  void aTruncatedAnswerIsFetchedByTcp(Transport transport) throws IOException {
    Reply large = new Reply(0, Collections.nCopies(40, record(ASKED, 16, texts("x".repeat(200)))));
    try (TestServer server = new TestServer(question -> question.tcp() ? large : code(TRUNCATED))) {
      List<List<String>> found =
          Loop.builder()
              .transport(transport)
              .runAndGet(loop -> server.resolver().resolveTxt("a.test"));

      assertThat(found).hasSize(40);
    }
  }

  @Test
  void anAbortEndsAQueryThatIsStuckInTcpAndClosesItsSockets() throws IOException {
    AbortController controller = new AbortController();
    Function<Question, Reply> stuck =
        question -> {
          if (question.tcp()) {
            controller.abort();
          }
          return question.tcp() ? null : code(TRUNCATED);
        };
    try (TestServer server = new TestServer(stuck)) {
      DnsResolver dns = server.resolver().timeout(Duration.ofHours(1)).signal(controller.signal());
      List<Throwable> errors = new ArrayList<>();

      Loop.run(loop -> dns.resolve4("a.test").whenSettled(found -> {}, errors::add));

      assertThat(errors).singleElement().isInstanceOf(AbortException.class);
    }
  }

  @Test
  void manyQueriesAtOnceGetTheirOwnAnswersThroughAFewSockets() throws IOException {
    try (TestServer server = new TestServer(q -> answer(record(ASKED, 16, texts(q.name()))))) {
      List<String> names = IntStream.range(0, 150).mapToObj(n -> n + ".test").toList();
      DnsResolver dns = server.resolver();

      List<List<List<String>>> found =
          ask(() -> Promise.all(names.stream().map(dns::resolveTxt).toList()));

      assertThat(found).extracting(records -> records.get(0).get(0)).isEqualTo(names);
      assertThat(server.clientPorts).hasSize(3);
    }
  }

  @Test
  void aBadNameIsNotSent() throws IOException {
    try (TestServer server = new TestServer(question -> ONE_ADDRESS)) {
      for (String bad : List.of("", "a..test", "x".repeat(64), "abc.".repeat(64))) {
        assertThat(failure(() -> server.resolver().resolve4(bad)).code()).isEqualTo("EBADNAME");
      }
      assertThat(server.questions).isEmpty();
    }
  }

  @Test
  void serversAreGivenAsPeopleWriteThem() {
    assertThat(
            DnsResolver.of("127.0.0.1", " 127.0.0.1:5353", "::1", "[::1]", "[::1]:54")
                .serversFor("a"))
        .extracting(server -> NetUtil.toSocketAddressString(server))
        .containsExactly("127.0.0.1:53", "127.0.0.1:5353", "[::1]:53", "[::1]:53", "[::1]:54");
    for (String bad : List.of("localhost", "127.0.0.1:", "127.0.0.1:70000")) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> DnsResolver.of(bad))
          .withMessageContaining(bad);
    }
  }

  private static <T> T ask(ThrowingSupplier<Promise<T>> query) {
    return Loop.runAndGet(loop -> query.get());
  }

  private static <T> SystemException failure(ThrowingSupplier<Promise<T>> query) {
    return (SystemException) catchThrowable(() -> ask(query)).getCause();
  }
}
