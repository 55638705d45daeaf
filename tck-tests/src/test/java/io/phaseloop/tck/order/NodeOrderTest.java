package io.phaseloop.tck.order;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.kqueue.KQueueServerSocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.uring.IoUringServerSocketChannel;
import io.phaseloop.Loop;
import io.phaseloop.LoopBuilder;
import io.phaseloop.Promise;
import io.phaseloop.Transport;
import io.phaseloop.internal.io.Poller;
import io.phaseloop.internal.support.Engines;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Each stored scenario, on a real loop with the real clock, gives the trace of Node 24 and 26. The
 * property {@code scenarios} names a file of others to use in their place.
 */
class NodeOrderTest {
  private static final ObjectMapper JSON = new ObjectMapper();
  static final Duration LIMIT = Duration.ofSeconds(20);

  /**
   * The system's own transport is always listed, so that the test fails if it does not load. With
   * {@code phaseloop.transport} set, only that one is.
   */
  static Stream<Transport> transports() {
    if (System.getProperty("phaseloop.transport") != null) {
      Transport only = Loop.runAndGet(loop -> Promise.resolve(loop.transport()));
      return Stream.of(only);
    }
    return Stream.of(Transport.values())
        .filter(
            transport ->
                switch (transport) {
                  case NIO -> true;
                  case EPOLL -> OS.LINUX.isCurrentOs();
                  case KQUEUE -> OS.MAC.isCurrentOs();
                  case IO_URING -> transport.isAvailable();
                });
  }

  @ParameterizedTest
  @MethodSource("transports")
  void loopWithNoChannelGivesNodesTraces(Transport transport) throws IOException {
    assertNodesTraces(new Replayer(Loop.builder().transport(transport), LIMIT));
  }

  @ParameterizedTest
  @MethodSource("transports")
  void loopThatWaitsInItsTransportGivesNodesTraces(Transport transport) throws IOException {
    LoopBuilder options = Loop.builder().transport(transport);
    try (Loop binder = options.start("binder")) {
      assertNodesTraces(
          new Replayer(options, LIMIT, loop -> addIdleChannel(loop, binder), () -> {}));
    }
  }

  @Test
  void stallsChangeNoTrace() throws IOException {
    assertNodesTraces(new Replayer(Loop.builder(), LIMIT, loop -> {}, NodeOrderTest::maybeStall));
  }

  static void maybeStall() {
    int draw = ThreadLocalRandom.current().nextInt(400);
    if (draw < 30) {
      LockSupport.parkNanos(draw == 0 ? 20_000_000 : draw * 70_000L);
    }
  }

  /**
   * Gives the loop a listening socket that does not keep it alive. Another loop binds it, because
   * that queues a task, which would give the scenario an iteration that it does not have on Node.
   */
  @SuppressWarnings("deprecation") // The only way to register a channel.
  private static void addIdleChannel(Loop loop, Loop binder) {
    ServerChannel channel =
        switch (loop.transport()) {
          case EPOLL -> new EpollServerSocketChannel();
          case KQUEUE -> new KQueueServerSocketChannel();
          case IO_URING -> new IoUringServerSocketChannel();
          case NIO -> new NioServerSocketChannel();
        };
    channel.config().setAutoRead(false);
    binder.asNetty().register(channel).syncUninterruptibly();
    channel.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0)).syncUninterruptibly();
    channel.deregister().syncUninterruptibly();
    binder.call(binder::immediate).join();
    loop.asNetty().register(channel).syncUninterruptibly();
    channel.config().setAutoRead(true);
    Poller poller = Engines.of(loop).poller();
    poller.setReferenced(channel, false);
    assertThat(poller.isNeeded() && channel.isActive()).isTrue();
  }

  private static void assertNodesTraces(Replayer replayer) throws IOException {
    assertNodesTraces(replayer, "named.jsonl", "corners.jsonl", "random.jsonl");
  }

  /** Scenarios mostly sleep, so several run at a time. */
  static void assertNodesTraces(Replayer replayer, String... files) throws IOException {
    List<JsonNode> scenarios = scenarios(files);
    assertThat(scenarios).isNotEmpty();
    ExecutorService threads = Executors.newFixedThreadPool(8);
    try {
      List<CompletableFuture<String>> differences =
          scenarios.stream()
              .map(
                  scenario ->
                      CompletableFuture.supplyAsync(() -> difference(replayer, scenario), threads))
              .toList();
      assertThat(differences.stream().map(CompletableFuture::join).filter(text -> !text.isEmpty()))
          .isEmpty();
    } finally {
      threads.shutdownNow();
    }
  }

  private static String difference(Replayer replayer, JsonNode scenario) {
    String ours;
    try {
      ours = JSON.valueToTree(replayer.trace(scenario)).toString();
    } catch (ScenarioException e) {
      ours = e.getMessage();
    }
    String nodes = scenario.get("expect").toString();
    return ours.equals(nodes)
        ? ""
        : "%n%s%n  Node: %s%n  ours: %s".formatted(scenario.get("id"), nodes, ours);
  }

  private static List<JsonNode> scenarios(String... files) throws IOException {
    var reader = JSON.readerFor(JsonNode.class);
    String others = System.getProperty("scenarios");
    if (others != null) {
      return reader.<JsonNode>readValues(Files.readAllBytes(Path.of(others))).readAll();
    }
    List<JsonNode> scenarios = new ArrayList<>();
    for (String name : files) {
      try (InputStream lines = NodeOrderTest.class.getResourceAsStream(name)) {
        reader.<JsonNode>readValues(lines).readAll(scenarios);
      }
    }
    return scenarios;
  }
}
