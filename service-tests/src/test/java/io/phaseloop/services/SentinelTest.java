package io.phaseloop.services;

import static io.phaseloop.services.App.retrying;
import static io.phaseloop.services.App.thread;
import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.data.redis.core.ReactiveStringRedisTemplate;
import reactor.core.publisher.Mono;

class SentinelTest {
  @ParameterizedTest
  @EnumSource(Mode.class)
  void connectionsFollowTheMasterThatSentinelNames(Mode mode) throws Exception {
    try (Server first = new Server("redis").start();
        Server second = new Server("redis").start();
        Server sentinel = new Server("sentinel").start();
        RedisClient admin = RedisClient.create(RedisURI.create("127.0.0.1", sentinel.port()));
        App app =
            App.start(
                mode,
                List.of(),
                "spring.data.redis.sentinel.master=shop",
                "spring.data.redis.sentinel.nodes=127.0.0.1:" + sentinel.port())) {
      var commands = admin.connectSentinel().sync();
      commands.monitor("shop", "127.0.0.1", first.port(), 1);
      ReactiveStringRedisTemplate redis = app.bean(ReactiveStringRedisTemplate.class);
      assertThat(app.serveAll(6, request -> portOf(redis, mode))).containsOnly("" + first.port());

      // By hand, since an election takes seconds and tells the clients nothing more.
      commands.remove("shop");
      commands.monitor("shop", "127.0.0.1", second.port(), 1);
      first.stop();

      assertThat(app.serveAll(6, request -> portOf(redis, mode))).containsOnly("" + second.port());
    }
  }

  /** The server's port, or else what is wrong with the reply's thread. */
  private static Mono<String> portOf(ReactiveStringRedisTemplate redis, Mode mode) {
    String expected = mode == Mode.CONNECTION_PER_LOOP ? thread() : mode.redisThreads;
    return retrying(
        redis
            .execute(connection -> connection.serverCommands().info("server"))
            .map(info -> thread().matches(expected) ? info.getProperty("tcp_port") : thread())
            .single());
  }
}
