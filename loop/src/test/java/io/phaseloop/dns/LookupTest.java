package io.phaseloop.dns;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.phaseloop.AbortController;
import io.phaseloop.AbortException;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.ThrowingFunction;
import io.phaseloop.WorkerPool;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Apart from localhost and literals, names go to a stub. */
@SuppressWarnings("CheckReturnValue") // Some cases drop a promise on purpose.
class LookupTest {
  @Test
  void localhostIsLookedUpInItsOwnLaneAndALiteralInNone() {
    WorkerPool pool = WorkerPool.builder().build();

    List<List<InetAddress>> found =
        Loop.builder()
            .pool(pool)
            .runAndGet(
                loop ->
                    Promise.all(
                        Stream.of("localhost", "127.0.0.1", "::1").map(Dns::lookup).toList()));

    assertThat(found).hasSize(3).allMatch(addresses -> addresses.get(0).isLoopbackAddress());
    assertThat(pool.lanes())
        .extracting(lane -> lane.stats().jobsBegun())
        .containsExactly(0L, 0L, 1L, 0L);
  }

  @ParameterizedTest
  @CsvSource({
    "Name or service not known, ENOTFOUND",
    "Temporary failure in name resolution, EAI_AGAIN"
  })
  void aFailureHasNodesCodeAndTheName(String reason, String code) {
    ThrowingFunction<String, InetAddress[]> stub =
        host -> {
          throw new UnknownHostException(host + ": " + reason);
        };

    assertThatThrownBy(() -> Loop.runAndGet(loop -> Dns.lookup("a.test", null, stub)))
        .cause()
        .hasMessageStartingWith(code)
        .hasMessageEndingWith("getaddrinfo 'a.test'");
  }

  @Test
  void anAbortDoesNotWaitForTheSystem() {
    AbortController controller = new AbortController();
    CountDownLatch rejected = new CountDownLatch(1);
    List<String> asked = new CopyOnWriteArrayList<>();
    ThrowingFunction<String, InetAddress[]> hanging =
        host -> {
          asked.add(host);
          controller.abort();
          rejected.await();
          return new InetAddress[] {InetAddress.getLoopbackAddress()};
        };

    assertThatThrownBy(
            () ->
                Loop.runAndGet(
                    loop ->
                        Dns.lookup("b\u00fccher.test", controller.signal(), hanging)
                            .andFinally(rejected::countDown)))
        .isInstanceOf(AbortException.class);
    assertThat(asked).containsExactly("xn--bcher-kva.test");
  }

  @Test
  void anEmptyHostIsRefused() {
    assertThatIllegalArgumentException().isThrownBy(() -> Loop.run(loop -> Dns.lookup("")));
  }
}
