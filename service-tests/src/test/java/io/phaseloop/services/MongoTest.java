package io.phaseloop.services;

import static com.mongodb.client.model.Filters.eq;
import static io.phaseloop.services.App.retrying;
import static io.phaseloop.services.App.thread;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.ConnectionString;
import com.mongodb.MongoClientSettings;
import com.mongodb.connection.TransportSettings;
import com.mongodb.reactivestreams.client.MongoClient;
import com.mongodb.reactivestreams.client.MongoClients;
import com.mongodb.reactivestreams.client.MongoCollection;
import io.netty.util.concurrent.EventExecutorGroup;
import io.netty.util.internal.ThreadExecutorMap;
import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.Transport;
import io.phaseloop.reactor.LoopMongo;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.mongodb.autoconfigure.MongoClientSettingsBuilderCustomizer;
import org.springframework.boot.mongodb.autoconfigure.ReactiveMongoClientFactory;
import org.springframework.context.annotation.Bean;
import reactor.core.publisher.Mono;

class MongoTest {
  private static Server server;

  @BeforeAll
  static void reservePort() throws IOException {
    server = new Server("mongo");
  }

  @AfterAll
  static void removeServer() throws IOException {
    server.close();
  }

  @ParameterizedTest
  @CsvSource({"STOCK, multiThreadIoEventLoopGroup-.*", "OWN_LOOPS, mongo-phaseloop-\\d+"})
  void anApplicationOutlivesTheServersAbsenceAndItsRestart(Mode mode, String threads)
      throws Exception {
    server.stop();
    try (App app = App.start(mode, List.of(), "spring.mongodb.uri=" + uri())) {
      MongoClient client = app.bean(MongoClient.class);
      assertThat(app.serve(() -> replyThread(client))).isEqualTo("MongoTimeoutException");

      server.start();
      assertThat(app.serve(() -> retrying(replyThread(client)))).matches(threads);
      assertThat(replyThread(client).map(name -> Thread.currentThread().isDaemon()).block())
          .isFalse();
      assertEveryReplyReachesItsOwnRequest(app, mode);

      server.stop();
      server.start();
      assertThat(app.serve(() -> retrying(replyThread(client)))).matches(threads);
    }
    assertThat(App.threadsLeft(threads)).isEmpty();
  }

  @Tag("oldest-boot")
  @ParameterizedTest
  @CsvSource({"ONE_SHARED_LOOP", "SHARED_LOOPS"})
  void theDriverKeepsItsOwnLoopsBesideSharedOnes(Mode mode) throws Exception {
    server.start();
    try (App app = App.start(mode, List.of(), "spring.mongodb.uri=" + uri())) {
      MongoClient client = app.bean(MongoClient.class);

      // The handler blocks for the reply.
      assertThat(app.serve(() -> Mono.just(retrying(replyThread(client)).toFuture().join())))
          .startsWith("mongo-phaseloop-");
      assertEveryReplyReachesItsOwnRequest(app, mode);
      assertThat(app.context().getBean("mongoLoops").toString()).contains("mongo-phaseloop");
    }
  }

  /** Boot applies its customizers to the blocking client and to the reactive one. */
  @Test
  void eachClientHasAGroupOfItsOwnSoThatOneMayWaitForAnother() throws Exception {
    server.start();
    try (App app = App.start(Mode.OWN_LOOPS, List.of(), "spring.mongodb.uri=" + uri());
        MongoClient second =
            new ReactiveMongoClientFactory(
                    app.context()
                        .getBeanProvider(MongoClientSettingsBuilderCustomizer.class)
                        .orderedStream()
                        .toList())
                .createMongoClient(app.bean(MongoClientSettings.class))) {
      assertThat(replyGroup(second)).isNotSameAs(replyGroup(app.bean(MongoClient.class)));
    }
    assertThat(App.threadsLeft("mongo-phaseloop-.*")).isEmpty();
  }

  static class OwnTransport {
    @Bean
    LoopGroup loops() {
      return Loop.builder().transport(Transport.NIO).startGroup("chosen", 1);
    }

    @Bean
    MongoClientSettingsBuilderCustomizer transport(LoopGroup loops) {
      return builder ->
          builder.transportSettings(
              TransportSettings.nettyBuilder().eventLoopGroup(loops.asNetty()).build());
    }
  }

  @Test
  void theApplicationsTransportWins() throws Exception {
    server.start();
    try (App app =
        App.start(Mode.OWN_LOOPS, List.of(OwnTransport.class), "spring.mongodb.uri=" + uri())) {
      assertThat(retrying(replyThread(app.bean(MongoClient.class))).block()).isEqualTo("chosen-1");
      assertThat(App.threadsLeft("mongo-phaseloop-.*")).isEmpty();
    }
  }

  @Test
  void withoutSpringTheLoopsAllowBlockingAndEndWithTheClient() throws Exception {
    server.start();
    try (MongoClient client = LoopMongo.create(settings().build())) {
      Mono<String> blocking =
          retrying(replyThread(client))
              .map(thread -> thread + " " + Mono.delay(Duration.ofMillis(1)).block());

      assertThat(blocking.block()).matches("mongo-phaseloop-\\d+ 0");
    }
    assertThat(App.threadsLeft("mongo-phaseloop-.*")).isEmpty();
  }

  @Test
  void givenLoopsOutliveTheClient() throws Exception {
    server.start();
    try (LoopGroup loops = Loop.builder().startGroup("given", 1)) {
      for (int i = 0; i < 2; i++) {
        try (MongoClient client =
            MongoClients.create(settings().transportSettings(LoopMongo.transport(loops)).build())) {
          assertThat(retrying(replyThread(client)).block()).isEqualTo("given-1");
        }
      }
    }
  }

  private static void assertEveryReplyReachesItsOwnRequest(App app, Mode mode) throws Exception {
    long seed = 20270104;
    MongoCollection<Document> items =
        app.bean(MongoClient.class).getDatabase("shop").getCollection(mode.name());

    List<String> replies =
        app.serveAll(
            60,
            request -> {
              String text = (request + " ").repeat(new Random(seed + request).nextInt(20_000));
              return Mono.from(items.insertOne(new Document("_id", request).append("text", text)))
                  .then(Mono.from(items.find(eq("_id", request))))
                  .map(found -> found.get("_id") + " " + text.equals(found.get("text")));
            });

    assertThat(replies)
        .as("seed %d", seed)
        .isEqualTo(IntStream.range(0, 60).mapToObj(request -> request + " true").toList());
  }

  private static Mono<String> replyThread(MongoClient client) {
    return Mono.from(client.getDatabase("admin").runCommand(new Document("ping", 1)))
        .map(reply -> thread());
  }

  private static EventExecutorGroup replyGroup(MongoClient client) {
    return retrying(replyThread(client))
        .map(thread -> ThreadExecutorMap.currentExecutor().parent())
        .block();
  }

  private static MongoClientSettings.Builder settings() {
    return MongoClientSettings.builder().applyConnectionString(new ConnectionString(uri()));
  }

  private static String uri() {
    return "mongodb://127.0.0.1:%d/shop?serverSelectionTimeoutMS=2000&heartbeatFrequencyMS=500"
        .formatted(server.port());
  }
}
