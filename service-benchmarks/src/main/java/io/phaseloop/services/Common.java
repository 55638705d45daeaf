package io.phaseloop.services;

import io.lettuce.core.resource.NettyCustomizer;
import io.netty.channel.Channel;
import io.netty.handler.flush.FlushConsolidationHandler;
import io.phaseloop.bench.http.Backend;
import io.phaseloop.bench.http.SetUp;
import java.time.Duration;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What both services share. */
final class Common {
  static final SetUp SET_UP = SetUp.valueOf(System.getProperty("set-up"));
  static final int CORES = Runtime.getRuntime().availableProcessors();
  static final String KEY = "greeting";

  /** The timeout of every call. It is long enough for a cold JVM. */
  static final Duration LIMIT = Duration.ofSeconds(20);

  static final NettyCustomizer CONSOLIDATED_FLUSHES =
      new NettyCustomizer() {
        @Override
        public void afterChannelInitialized(Channel channel) {
          channel.pipeline().addFirst(new FlushConsolidationHandler(256, true));
        }
      };

  private Common() {}

  /** To be called before Reactor Netty is loaded. */
  static void tuneIfAsked() {
    if (SET_UP == SetUp.TUNED) {
      System.setProperty("reactor.netty.ioWorkerCount", Integer.toString(CORES));
    }
  }

  /** The answer that some calls agree on. The load rejects any other. */
  static Mono<String> agreed(Flux<String> answers) {
    return answers.reduce((one, other) -> one.equals(other) ? one : "Not " + Backend.BODY);
  }
}
