package io.phaseloop.net;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelOption;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.ThrowingFunction;
import io.phaseloop.Transport;
import io.phaseloop.internal.engine.Engine;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

class SocketSettingsTest extends NetFixture {
  private static final Duration LIMIT = Duration.ofSeconds(1);

  private final AtomicLong nanos = new AtomicLong();

  @OnEachTransport
  void eachSilenceGivesOneTimeoutAndTheSocketStaysOpen(Transport transport) {
    onVirtualClock(
        transport,
        pair -> {
          Socket socket = observe(pair.ours()).setTimeout(LIMIT);
          return pass(999)
              .thenRun(() -> events.add("999 ms"))
              .thenCompose(none -> pass(1))
              .thenCompose(none -> pass(5000))
              .thenCompose(none -> once(done -> socket.write("alive", error -> done.run())))
              .thenRun(() -> events.add(receive(pair.theirs(), 5)))
              .thenCompose(none -> pass(1000));
        });

    assertThat(events).containsExactly("999 ms", "timeout", "alive", "timeout", "close");
  }

  @OnEachTransport
  void bytesThatCameWhileTheLoopWasHeldUpBeatTheTimeout(Transport transport) {
    onVirtualClock(
        transport,
        pair -> {
          observeData(observe(pair.ours()).setTimeout(LIMIT));
          return turns(3)
              .thenCompose(
                  none -> {
                    send(pair.theirs(), "request");
                    return pass(3000);
                  });
        });

    assertThat(events).containsExactly("data request", "close");
  }

  @OnEachTransport
  void zeroTurnsTheTimeoutOff(Transport transport) {
    onVirtualClock(
        transport,
        pair -> {
          observe(pair.ours()).setTimeout(LIMIT).setTimeout(Duration.ZERO);
          return pass(3000);
        });

    assertThat(events).containsExactly("close");
  }

  @OnEachTransport
  void noDelayAndKeepAliveReachTheKernel(Transport transport) {
    runPair(
        transport,
        usual ->
            withPair(
                SocketOptions.defaults().noDelay(false).keepAlive(Duration.ofSeconds(77)),
                tuned -> {
                  assertThat(flags(usual.ours())).containsExactly(true, false);
                  assertThat(flags(tuned.ours())).containsExactly(false, true);
                  ChannelConfig config = tuned.ours().channel().config();
                  Engine.current()
                      .poller()
                      .driver()
                      .keepAliveOptions(77, 1, 10)
                      .forEach(
                          (option, value) -> assertThat(config.getOption(option)).isEqualTo(value));
                  assertThat(
                          flags(usual.ours().setNoDelay(false).setKeepAlive(Duration.ofMillis(1))))
                      .containsExactly(false, true);
                  assertThat(flags(tuned.ours().setNoDelay(true).setKeepAlive(Duration.ZERO)))
                      .containsExactly(true, false);
                  return Promise.resolve();
                }));
  }

  private static List<Boolean> flags(Socket socket) {
    ChannelConfig config = socket.channel().config();
    return List.of(
        config.getOption(ChannelOption.TCP_NODELAY), config.getOption(ChannelOption.SO_KEEPALIVE));
  }

  private void onVirtualClock(Transport transport, ThrowingFunction<Pair, Promise<?>> scenario) {
    Loop.builder()
        .transport(transport)
        .clock(nanos::get)
        .runAndGet(
            loop ->
                withPair(
                    SocketOptions.defaults(),
                    pair -> scenario.apply(pair).andFinally(pair.ours()::destroy)));
  }

  private Promise<Void> pass(long millis) {
    nanos.addAndGet(Duration.ofMillis(millis).toNanos());
    return turns(5);
  }
}
