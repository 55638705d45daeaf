package io.phaseloop.services;

import static io.phaseloop.services.App.retrying;
import static io.phaseloop.services.App.thread;
import static org.assertj.core.api.Assertions.assertThat;

import io.r2dbc.pool.ConnectionPool;
import io.r2dbc.pool.PoolMetrics;
import io.r2dbc.spi.Connection;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.r2dbc.connection.R2dbcTransactionManager;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.reactive.TransactionalOperator;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** One application's life in each mode, from a start without PostgreSQL to its shutdown. */
@Tag("oldest-boot")
@ParameterizedClass
@EnumSource(names = {"STOCK", "OWN_LOOPS", "ONE_SHARED_LOOP", "SHARED_LOOPS"})
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class PostgresTest {
  private static final int POOL_SIZE = 6;

  private static Server server;
  private static App app;
  private static ConnectionPool pool;
  private static DatabaseClient database;

  @Parameter Mode mode;

  @BeforeAll
  static void reservePort() throws IOException {
    server = new Server("postgres");
  }

  @AfterAll
  static void removeServer() throws IOException {
    server.close();
  }

  @BeforeParameterizedClassInvocation
  static void startWithoutPostgres(Mode mode) throws Exception {
    server.stop();
    app =
        App.start(
            mode,
            List.of(),
            "spring.r2dbc.url=r2dbc:postgresql://postgres@127.0.0.1:%d/postgres"
                .formatted(server.port()),
            "spring.r2dbc.pool.initial-size=" + POOL_SIZE,
            "spring.r2dbc.pool.max-size=" + POOL_SIZE);
    pool = app.bean(ConnectionPool.class);
    database = DatabaseClient.create(pool);
  }

  @AfterParameterizedClassInvocation
  static void stop() {
    app.close();
  }

  @Test
  @Order(0)
  void requestsFailWhileTheServerIsDownAndSucceedOnceItIsUp() throws Exception {
    assertThat(app.serveAll(3, request -> select("1")))
        .containsOnly("DataAccessResourceFailureException");

    server.start();

    assertThat(app.serveAll(3, request -> select("1"))).containsOnly("1");
  }

  @Test
  @Order(1)
  void aRequestGetsAFreeConnectionOfItsOwnLoopIfTheLoopsAreShared() throws Exception {
    // All at once, so that the pool is full and every connection has been used.
    List<Connection> all =
        Flux.range(0, POOL_SIZE).concatMap(i -> pool.create()).collectList().block();
    Set<String> homes = ConcurrentHashMap.newKeySet();
    for (Connection connection : all) {
      Flux.from(connection.createStatement("select 1").execute())
          .flatMap(result -> result.map(row -> homes.add(thread())))
          .then(Mono.from(connection.close()))
          .block();
    }

    List<String> strays = new ArrayList<>();
    for (int i = 0; i < 12; i++) {
      String[] threads =
          app.serve(
                  () -> {
                    String caller = thread();
                    return database
                        .sql("select 1")
                        .map(row -> caller + " " + thread())
                        .all()
                        .last();
                  })
              .split(" ", -1);
      if (homes.contains(threads[0]) && !threads[0].equals(threads[1])) {
        strays.add(List.of(threads).toString());
      }
    }

    assertThat(strays).isEmpty();
    String group =
        mode == Mode.STOCK ? "reactor-tcp-" : mode.sharedLoops > 0 ? "http-phase" : "tcp-phase";
    assertThat(homes).allMatch(home -> home.startsWith(group));
    assertThat(homes.size()).isGreaterThanOrEqualTo(mode == Mode.SHARED_LOOPS ? 2 : 1);
  }

  @Test
  void everyReplyReachesItsOwnRequestWithinThePoolsLimit() throws Exception {
    long seed = 20270104;
    Set<String> backends = ConcurrentHashMap.newKeySet();

    List<String> replies =
        app.serveAll(
            100,
            request -> {
              Random random = new Random(seed + request);
              return Flux.range(0, 1 + random.nextInt(5))
                  .map(i -> request + "-" + random.nextLong())
                  .flatMap(
                      token ->
                          select("pg_backend_pid()")
                              .doOnNext(backends::add)
                              .then(select("'" + token + "'"))
                              .map(token::equals))
                  .all(same -> same)
                  .map(same -> request + " " + same);
            });

    assertThat(replies)
        .as("seed %d", seed)
        .isEqualTo(IntStream.range(0, 100).mapToObj(request -> request + " true").toList());
    assertThat(backends).hasSizeLessThanOrEqualTo(POOL_SIZE);
    PoolMetrics metrics = pool.getMetrics().orElseThrow();
    assertThat(metrics.pendingAcquireSize()).isZero();
    assertThat(metrics.allocatedSize()).isLessThanOrEqualTo(POOL_SIZE);
  }

  @Test
  void transactionsKeepTheirConnectionAndRollBackAlone() throws Exception {
    database.sql("create table " + mode + " (id int)").then().block();
    TransactionalOperator transactions =
        TransactionalOperator.create(new R2dbcTransactionManager(pool));

    app.serveAll(
        24,
        request -> {
          Mono<Void> insert =
              database.sql("insert into " + mode + " values (" + request + ")").then();
          Mono<Void> end = request % 2 == 0 ? insert : Mono.error(new IllegalStateException());
          return transactions.transactional(insert.then(end));
        });

    assertThat(select("count(*) || ' ' || sum(id % 2) from " + mode).block()).isEqualTo("24 0");
  }

  @Test
  @Order(Integer.MAX_VALUE - 1)
  void thePoolOutlivesARestart() throws Exception {
    server.stop();
    server.start();

    assertThat(app.serveAll(12, request -> retrying(select("" + request))))
        .isEqualTo(IntStream.range(0, 12).mapToObj(Integer::toString).toList());
  }

  @Test
  @Order(Integer.MAX_VALUE)
  void closingLeavesNoConnectionAndNoLoop() throws Exception {
    app.close();

    assertThat(pool.getMetrics().orElseThrow().idleSize()).isZero();
    assertThat(App.threadsLeft(".*-phaseloop-.*")).isEmpty();
  }

  private static Mono<String> select(String expression) {
    return database.sql("select " + expression).map(row -> "" + row.get(0)).one();
  }
}
