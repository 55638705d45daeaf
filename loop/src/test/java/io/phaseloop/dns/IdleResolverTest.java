package io.phaseloop.dns;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.resolver.ResolvedAddressTypes;
import io.netty.resolver.dns.DnsNameResolverBuilder;
import io.netty.resolver.dns.SingletonDnsServerAddressStreamProvider;
import io.phaseloop.Loop;
import io.phaseloop.Transport;
import io.phaseloop.testing.EachTransport;
import io.phaseloop.testing.Loops;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** The resolver that Netty's clients keep on a loop, with an open socket and a cache. */
class IdleResolverTest {
  /** An A record for 127.0.0.9 that may be cached for 18 hours. */
  private static final byte[] RECORD = TestServer.shorts(0xc00c, 1, 1, 1, 0, 4, 0x7f00, 9);

  @EachTransport
  @SuppressWarnings("FutureReturnValueIgnored") // The listener has the outcome.
  void keepsTheLoopAliveOnlyUntilItHasItsAnswer(Transport transport) throws IOException {
    List<String> answers = new ArrayList<>();
    try (TestServer server = new TestServer(question -> TestServer.answer(RECORD))) {
      Loop.builder()
          .transport(transport)
          .run(
              loop ->
                  new DnsNameResolverBuilder(loop.asNetty())
                      .datagramChannelFactory(
                          Loops.engine(loop).poller().driver()::newDatagramSocket)
                      .nameServerProvider(
                          new SingletonDnsServerAddressStreamProvider(server.address()))
                      .resolvedAddressTypes(ResolvedAddressTypes.IPV4_ONLY)
                      .searchDomains(List.of())
                      .build()
                      .resolve("service.test")
                      .addListener(found -> answers.add("" + found.getNow())));
    }

    assertThat(answers).containsExactly("service.test/127.0.0.9");
  }
}
