package io.phaseloop;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.util.concurrent.TimeUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.Channel;
import io.phaseloop.KeepAlive.Kind;
import io.phaseloop.net.Net;
import io.phaseloop.net.Server;
import io.phaseloop.net.Socket;
import io.phaseloop.process.Command;
import io.phaseloop.process.Worker;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.testing.ChildJvm;
import io.phaseloop.testing.EachTransport;
import io.phaseloop.testing.Loopback;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

// Some cases drop a promise on purpose.
@SuppressWarnings({"CheckReturnValue", "FutureReturnValueIgnored"})
class KeptAliveByTest {
  private static final String LAMBDA = "lambda in " + KeptAliveByTest.class.getName();

  @Test
  void aServerAndATimerAreListedAndWithoutThemTheProcessExits() throws Exception {
    ChildJvm child = ChildJvm.run(Leftovers.class);

    assertThat(child.status()).isZero();
    assertThat(child.output().lines().filter(line -> line.startsWith("> ")))
        .satisfiesExactly(
            port -> assertThat(port).matches("> port \\d+"),
            timer ->
                assertThat(timer)
                    .startsWith("> timeout of 1h for lambda in " + Leftovers.class.getName())
                    .contains(", created at ", "(KeptAliveByTest.java:"),
            server ->
                assertThat(server)
                    .startsWith(
                        "> server on 127.0.0.1:"
                            + child.output().replaceAll("(?s).*> port (\\d+).*", "$1")),
            after -> assertThat(after).isEqualTo("> []"));
  }

  /** Another thread asks, once main has ended. */
  static final class Leftovers {
    public static void main(String[] args) {
      System.setProperty("phaseloop.debug", "true");
      CompletableFuture<Loop> ran = new CompletableFuture<>();
      Loop.run(
          loop -> {
            ran.complete(loop);
            Server server = Net.createServer();
            server.listen(0, "127.0.0.1").thenAccept(at -> print("port " + at.getPort()));
            Timer hour = loop.setTimeout(() -> {}, ofHours(1));
            loop.setTimeout(() -> {}, ofHours(2)).unref();
            Runnable ask =
                () -> {
                  loop.keptAliveBy().join().forEach(Leftovers::print);
                  hour.cancel();
                  loop.execute(server::close);
                };
            loop.setImmediate(() -> new Thread(ask).start());
          });
      print(ran.join().keptAliveBy().join());
    }

    private static void print(Object line) {
      System.out.println("> " + line);
    }
  }

  @Test
  void timersAreListedInTheOrderTheyFire() {
    try (TestLoop test = TestLoop.create()) {
      Loop loop = test.loop();
      loop.asNetty().schedule(new Named(), 2, HOURS);
      new AsyncLocal<String>().run("value", () -> loop.setInterval(new Named(), ofMinutes(90)));
      loop.setTimeout(() -> {}, ofHours(1));
      loop.setTimeout(() -> {}, ofHours(1)).cancel();
      test.advance(ofMinutes(15));

      assertThat(descriptions(loop))
          .containsExactly(
              "timeout of 1h for " + LAMBDA + ", due in 45m",
              "interval of 1h30m for " + Named.class.getName() + ", due in 1h15m",
              "Netty timer for " + Named.class.getName() + ", due in 1h45m");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void everyOtherReasonIsListedWithItsOriginInDebugModeOnly(boolean debug) {
    CompletableFuture<Void> release = new CompletableFuture<>();
    try (TestLoop test = TestLoop.create(Loop.builder().debug(debug))) {
      Loop loop = test.loop();
      int line = new Throwable().getStackTrace()[0].getLineNumber();
      loop.setImmediate(() -> {});
      Hook hook = loop.onIdle(() -> {});
      Promise.from(release);
      ReadableStream<Integer> offered = ReadableStream.from(List.of(1));
      offered.toPublisher();
      Worker.start("helper", port -> Promise.from(release));
      loop.pool().blocking().run(release::join);
      loop.setImmediate(() -> {}).unref();
      loop.onPrepare(() -> {}).unref();
      loop.execute(() -> {});

      List<KeepAlive> reasons = loop.keptAliveBy().join();
      assertThat(reasons.stream().map(each -> each.kind() + " " + each.description()))
          .startsWith(
              "IMMEDIATE immediate for " + LAMBDA,
              "HOOK idle or prepare hook for " + LAMBDA,
              "WAIT wait for a CompletionStage",
              "WAIT wait for a publisher's first subscriber",
              "WORKER Worker[helper]",
              debug ? "POOL_JOB pool job in the blocking lane for " + LAMBDA : "POOL_JOB pool job")
          .hasSize(7);
      assertThat(reasons.get(6).kind()).isEqualTo(Kind.QUEUED);
      assertThat(
              reasons.stream()
                  .flatMap(each -> each.origin().stream())
                  .map(at -> at.getLineNumber() - line))
          .isEqualTo(debug ? List.of(1, 2, 3, 5, 6, 7) : List.of());

      release.complete(null);
      hook.close();
      offered.destroy();
      test.runUntilIdle();
      assertThat(descriptions(loop)).isEmpty();
    }
  }

  @EachTransport
  void socketsAreListedWithTheirAddressesAndOrigins(Transport transport) {
    try (TestLoop test = TestLoop.create(Loop.builder().transport(transport).debug(true))) {
      Server server = Net.createServer(socket -> socket.pipeTo(socket));
      InetSocketAddress at = test.await(server.listen(0, "localhost"));
      Socket client = Net.connect(at);
      client.resume();
      test.advance(ofHours(1));
      Channel netty = Loopback.listen(test.loop(), connection -> {}).channel();
      test.advance(ofHours(1));
      String from = ":" + ((InetSocketAddress) client.localAddress()).getPort();
      String to = ":" + at.getPort();

      List<KeepAlive> reasons = test.loop().keptAliveBy().join();
      assertThat(reasons)
          .extracting(KeepAlive::kind)
          .containsExactly(Kind.SERVER, Kind.SOCKET, Kind.SOCKET, Kind.SERVER);
      assertThat(reasons.get(0).description()).endsWith(to);
      assertThat(reasons.get(1).description()).contains(from + " to ").endsWith(to);
      assertThat(reasons.get(2).description()).contains(to + " to ").endsWith(from);
      assertThat(reasons)
          .extracting(each -> each.origin().orElseThrow().getFileName())
          .containsExactly(
              "KeptAliveByTest.java",
              "KeptAliveByTest.java",
              "KeptAliveByTest.java",
              "Loopback.java");

      client.unref();
      assertThat(descriptions(test.loop())).hasSize(3).doesNotContain(reasons.get(1).description());
      client.ref().end();
      test.await(server.close());
      test.await(netty.close());
      test.runUntilIdle();
      assertThat(descriptions(test.loop())).isEmpty();
    }
  }

  @Test
  @DisabledOnOs(value = OS.WINDOWS, disabledReason = "The child is a Unix program")
  void aChildIsListedWithItsProgram() {
    try (TestLoop test = TestLoop.create()) {
      Command.of("true").run();

      assertThat(test.loop().keptAliveBy().join())
          .filteredOn(each -> each.kind() == Kind.CHILD)
          .extracting(KeepAlive::toString)
          .containsExactly("ChildProcess[true]");
      test.runUntilIdle();
    }
  }

  @Test
  void theCodeThatRunsTheLoopIsNoOrigin() {
    try (TestLoop test = TestLoop.create(Loop.builder().debug(true))) {
      Loop loop = test.loop();
      test.await(Promise.resolve(ofHours(1)).thenAccept(loop::delay));

      assertThat(loop.keptAliveBy().join())
          .singleElement()
          .matches(each -> each.origin().isEmpty());
    }
  }

  private static List<String> descriptions(Loop loop) {
    return loop.keptAliveBy().join().stream().map(KeepAlive::description).toList();
  }

  private static final class Named implements Runnable {
    @Override
    public void run() {}
  }
}
