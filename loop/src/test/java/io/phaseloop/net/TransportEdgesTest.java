package io.phaseloop.net;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.Channel;
import io.phaseloop.Loop;
import io.phaseloop.LoopBuilder;
import io.phaseloop.Promise;
import io.phaseloop.Transport;
import io.phaseloop.testing.Loopback;
import java.io.File;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.condition.OS;

/** Cases in which kqueue or macOS differs from the other transports, and users must not notice. */
class TransportEdgesTest extends NetFixture {
  private static final int RESETS = 40;

  @OnEachTransport
  void clientsThatResetBeforeTheyAreAcceptedCostNoPauseAndNoDescriptor(Transport transport) {
    acceptBehindResets(transport); // Opens what the JVM keeps open.
    int before = openDescriptors();
    acceptBehindResets(transport);

    assertThat(events).containsExactly("data x", "data x");
    assertThat(openDescriptors() - before).isLessThan(RESETS / 2);
  }

  private void acceptBehindResets(Transport transport) {
    run(
        transport,
        loop -> {
          Server server = Net.createServer();
          server.onError(error -> events.add("server " + error.code()));
          server.onConnection(this::observeData);
          int seen = events.size();
          return serving(
              server,
              address -> {
                for (int i = 0; i < RESETS; i++) {
                  reset(dial(address));
                }
                java.net.Socket good = dial(address);
                send(good, "x");
                return until(() -> events.size() > seen).andFinally(good::close);
              });
        });
  }

  private static int openDescriptors() {
    return OS.WINDOWS.isCurrentOs() ? 0 : new File("/dev/fd").list().length;
  }

  @OnEachTransport
  void othersAreServedWhileASocketClosesInEveryIteration(Transport transport) {
    run(
        transport,
        loop -> {
          Server server = Net.createServer();
          server.onConnection(this::observeData);
          return serving(
              server,
              address -> {
                java.net.Socket client = dial(address);
                send(client, "x");
                int[] turns = {0};
                return Promise.whileTrue(
                        () -> events.isEmpty() && turns[0]++ < 2000,
                        () -> {
                          Server other = Net.createServer();
                          other.listen(ANY_PORT);
                          other.close();
                          return loop.immediate();
                        })
                    .thenRun(() -> events.add("stopped closing"))
                    .andFinally(client::close);
              });
        });

    assertThat(events).containsExactly("data x", "stopped closing");
  }

  @OnEachTransport
  @SuppressWarnings({"deprecation", "FutureReturnValueIgnored"}) // The only way to register.
  void runReturnsWhenATimerDeregistersTheLastChannel(Transport transport) throws Exception {
    LoopBuilder options = Loop.builder().transport(transport); // Loads the native library.
    Channel channel = Loopback.serverType(transport).getConstructor().newInstance();
    channel.config().setAutoRead(false);
    try {
      options.run(
          loop -> {
            loop.asNetty().register(channel);
            channel.bind(ANY_PORT);
            loop.setTimeout(channel::deregister, Duration.ofMillis(5));
          });

      assertThat(channel.isRegistered()).isFalse();
    } finally {
      channel.unsafe().closeForcibly();
    }
  }

  @OnEachTransport
  void optionsSetAfterBothSidesHaveEndedLoseNothing(Transport transport) {
    List<Integer> sizes = new ArrayList<>();
    runPair(
        transport,
        HALF_OPEN.highWaterMark(1),
        pair -> {
          Socket ours = observe(pair.ours());
          ours.end();
          return offLoop(
                  () -> {
                    receiveAll(pair.theirs());
                    pair.theirs().getOutputStream().write(new byte[5000]);
                    pair.theirs().close();
                  })
              .thenCompose(none -> turns(5))
              .thenCompose(
                  none -> {
                    ours.setNoDelay(false).setKeepAlive(Duration.ofSeconds(5));
                    ours.onData(chunk -> sizes.add(chunk.remaining()));
                    return once(ours::onClose);
                  });
        });

    assertThat(events).containsExactly("finish", "end", "close");
    assertThat(sizes.stream().mapToInt(size -> size).sum()).isEqualTo(5000);
  }

  @OnEachTransport
  void writeAfterAResetThatCameWhilePausedReportsTheReset(Transport transport) {
    runPair(
        transport,
        SocketOptions.defaults().highWaterMark(1),
        pair -> {
          Socket ours = pair.ours();
          ours.onError(error -> events.add(code(error)));
          send(pair.theirs(), "x");
          return until(() -> ours.readableLength() > 0)
              .thenRun(() -> reset(pair.theirs()))
              .thenCompose(none -> turns(20))
              .thenCompose(
                  none -> {
                    events.add("write");
                    Promise<Void> closed = once(ours::onClose);
                    ours.write("y");
                    return closed;
                  });
        });

    // Only Linux tells a write of the reset itself.
    assertThat(events).hasSize(2).startsWith("write");
    assertThat(events.get(1)).isIn("ECONNRESET", OS.LINUX.isCurrentOs() ? "" : "EPIPE");
  }
}
