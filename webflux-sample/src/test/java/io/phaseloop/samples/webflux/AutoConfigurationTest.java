package io.phaseloop.samples.webflux;

import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.Transport;
import io.phaseloop.internal.config.Setting;
import io.phaseloop.internal.config.Settings;
import io.phaseloop.reactor.spring.PhaseloopAutoConfiguration;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.http.client.ReactorResourceFactory;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.netty.http.HttpResources;
import reactor.netty.http.client.HttpClient;
import reactor.netty.resources.LoopResources;
import reactor.netty.tcp.TcpResources;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

@ExtendWith(OutputCaptureExtension.class)
class AutoConfigurationTest {
  private final ApplicationContextRunner runner =
      new ApplicationContextRunner()
          .withConfiguration(AutoConfigurations.of(PhaseloopAutoConfiguration.class));

  static final class AssembledEarly {
    final Mono<String> timerThread = timerThread();
  }

  @Test
  void dependencyAloneMovesEverythingUntilTheContextCloses(CapturedOutput output) {
    HttpResources before = HttpResources.get();
    try (App app = App.start(AssembledEarly.class)) {
      assertThat(app.get("/hello")).contains("http-phaseloop-");
      assertThat(app.threadOf(app.builtClient())).startsWith("http-phaseloop-");
      assertThat(app.threadOf(WebClient.create())).startsWith("http-phaseloop-");
      assertThat(app.context().getBean(AssembledEarly.class).timerThread.block())
          .startsWith("parallel-phaseloop-");
      assertThat(
              Mono.fromCallable(() -> Thread.currentThread().getName())
                  .subscribeOn(Schedulers.single())
                  .block())
          .startsWith("single-phaseloop-");
      assertThat(threadsNamed("http-phaseloop-"))
          .hasSize(LoopResources.DEFAULT_IO_WORKER_COUNT)
          .allMatch(Thread::isDaemon);
      // As on stock, each thread starts with its first work.
      Flux.range(0, Schedulers.DEFAULT_POOL_SIZE)
          .parallel()
          .runOn(Schedulers.parallel())
          .then()
          .block();
      assertThat(threadsNamed("parallel-phaseloop-")).hasSize(Schedulers.DEFAULT_POOL_SIZE);
    }
    assertThat(output.getAll().lines().filter(line -> line.contains("phaseloop: ")))
        .singleElement()
        .asString()
        .containsPattern(
            "Reactor Netty on %d loops \\(\\w+\\); parallel\\(\\) on %d loops"
                .formatted(LoopResources.DEFAULT_IO_WORKER_COUNT, Schedulers.DEFAULT_POOL_SIZE));
    assertThat(HttpResources.get()).isSameAs(before);
    assertThat(timerThread().block()).matches("parallel-\\d+");
  }

  @ParameterizedTest
  @ValueSource(strings = {"false", "FALSE", "off", "no "})
  void oneSwitchTurnsItAllOff(String value) {
    runner
        .withPropertyValues("phaseloop.enabled=" + value)
        .run(
            context -> {
              assertThat(context).doesNotHaveBean(ReactorResourceFactory.class);
              assertThat(globalThread().getName()).startsWith("reactor-http-");
              assertThat(timerThread().block()).matches("parallel-\\d+");
            });
  }

  @ParameterizedTest
  @MethodSource("settingNames")
  void badValueIsRefusedByName(String property) {
    runner
        .withPropertyValues(property + "=maybe")
        .run(context -> assertThat(context).getFailure().hasStackTraceContaining(property));
    assertThat(globalThread().getName()).startsWith("reactor-http-");
  }

  @Test
  void settingsHoldInBootsSpellingsUntilTheContextCloses() {
    Optional<Duration> before = Settings.STALL_LIMIT.get();
    runner
        .withPropertyValues("phaseloop.transport=nio", "limit=PT0.05S")
        .withInitializer(
            context ->
                context
                    .getEnvironment()
                    .getPropertySources()
                    .addFirst(
                        new SystemEnvironmentPropertySource(
                            "test-systemEnvironment", Map.of("PHASELOOP_STALLLIMIT", "${limit}"))))
        .run(
            context -> {
              assertThat(Settings.STALL_LIMIT.get()).contains(Duration.ofMillis(50));
              assertThat(
                      CompletableFuture.supplyAsync(
                              () -> Loop.current().transport(), HttpResources.get().onServer(true))
                          .join())
                  .isEqualTo(Transport.NIO);
            });
    assertThat(Settings.STALL_LIMIT.get()).isEqualTo(before);
  }

  @ParameterizedTest
  @CsvSource({"false, tcp-phaseloop-", "true, http-phaseloop-"})
  void tcpHasItsOwnLoopsUnlessTheyAreShared(boolean share, String prefix) {
    runner
        .withPropertyValues("phaseloop.share-loops=" + share)
        .run(context -> assertThat(threadOf(TcpResources.get()).getName()).startsWith(prefix));
  }

  @ParameterizedTest
  @ValueSource(strings = {"phaseloop.share-loops=true", "phaseloop.shareLoops=yes"})
  void sharedLoopsKeepATimerOnItsIoLoop(String setting) {
    runner
        .withPropertyValues(setting)
        .run(
            context -> {
              CompletableFuture<String> threads = new CompletableFuture<>();
              HttpResources.get()
                  .onServer(true)
                  .execute(
                      () -> {
                        String caller = Thread.currentThread().getName();
                        timerThread().subscribe(timer -> threads.complete(caller + " " + timer));
                      });
              assertThat(threads.join()).matches("(http-phaseloop-\\d+) \\1");
            });
  }

  @Test
  void backsOffFromTheApplicationsResourceFactory() {
    runner
        .withPropertyValues("phaseloop.share-loops=true")
        .withBean(
            ReactorResourceFactory.class,
            () -> {
              ReactorResourceFactory own = new ReactorResourceFactory();
              own.setShutdownQuietPeriod(Duration.ZERO);
              return own;
            })
        .run(
            context -> {
              assertThat(context).hasSingleBean(ReactorResourceFactory.class);
              assertThat(globalThread().getName()).startsWith("reactor-http-");
              assertThat(timerThread().block()).startsWith("parallel-phaseloop-");
            });
  }

  @Test
  void backsOffFromTheApplicationsSchedulerFactory() {
    runner
        .withBean(Schedulers.Factory.class, () -> new Schedulers.Factory() {})
        .run(
            context -> {
              assertThat(timerThread().block()).matches("parallel-\\d+");
              assertThat(globalThread().getName()).startsWith("http-phaseloop-");
            });
  }

  @Test
  void failedStartLeavesNothingInstalled() {
    runner
        .withBean(
            String.class,
            () -> {
              throw new IllegalStateException(timerThread().block());
            })
        .run(
            context ->
                assertThat(context)
                    .getFailure()
                    .rootCause()
                    .hasMessageStartingWith("parallel-phaseloop"));
    assertThat(timerThread().block()).matches("parallel-\\d+");
    assertThat(globalThread().getName()).startsWith("reactor-http-");
  }

  @Test
  void loopsSeeTheClassesOfEachRestartedApplication() throws IOException {
    for (int restart = 0; restart < 2; restart++) {
      try (URLClassLoader loader = new URLClassLoader(new URL[0], getClass().getClassLoader())) {
        runner
            .withClassLoader(loader)
            .run(context -> assertThat(globalThread().getContextClassLoader()).isSameAs(loader));
      }
    }
  }

  /** Reactor Netty keeps each set of resolvers for good. */
  @Test
  void restartsAddNoDnsResolvers() {
    Set<Object> ofBuiltClients = new HashSet<>();
    for (int restart = 0; restart < 3; restart++) {
      runner.run(
          context -> {
            LoopResources loops = context.getBean(ReactorResourceFactory.class).getLoopResources();
            ofBuiltClients.add(HttpClient.create().runOn(loops).configuration().resolver());
          });
    }
    assertThat(ofBuiltClients).hasSize(1);
  }

  @Test
  void metadataDescribesEverySetting() throws IOException {
    URL code = PhaseloopAutoConfiguration.class.getProtectionDomain().getCodeSource().getLocation();
    try (URLClassLoader jar = new URLClassLoader(new URL[] {code}, null);
        InputStream json = jar.getResourceAsStream("META-INF/spring-configuration-metadata.json")) {
      JsonNode properties = new JsonMapper().readTree(json).get("properties");
      assertThat(
              properties
                  .valueStream()
                  .map(
                      each ->
                          each.get("name").asString() + "=" + each.get("defaultValue").asString()))
          .containsExactlyElementsOf(
              Settings.all().stream().map(each -> each.name() + "=" + each.defaultText()).toList());
    }
  }

  private static Mono<String> timerThread() {
    return Mono.delay(Duration.ofMillis(1)).map(tick -> Thread.currentThread().getName());
  }

  static Stream<String> settingNames() {
    return Settings.all().stream().map(Setting::name);
  }

  private static Thread globalThread() {
    return threadOf(HttpResources.get());
  }

  private static Thread threadOf(LoopResources resources) {
    return CompletableFuture.supplyAsync(Thread::currentThread, resources.onClient(true)).join();
  }

  private static List<Thread> threadsNamed(String prefix) {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().startsWith(prefix))
        .toList();
  }
}
