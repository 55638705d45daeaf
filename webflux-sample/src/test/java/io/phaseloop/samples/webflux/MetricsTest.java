package io.phaseloop.samples.webflux;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.MeterRegistry;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(ChildJvm.LIMIT_SECONDS)
class MetricsTest {
  @Test
  void bootsRegistryHasTheLoopsUntilTheContextCloses() {
    MeterRegistry registry;
    try (App app = App.start()) {
      registry = app.context().getBean(MeterRegistry.class);
      assertThat(registry.find("reactor.netty.eventloop.pending.tasks").gauges())
          .extracting(gauge -> gauge.getId().getTag("name"))
          .contains("http-phaseloop-1");
    }
    assertThat(registry.find("phaseloop.loop.active").meters()).isEmpty();
  }

  @Test
  void bootStartsWithoutMicrometer() throws Exception {
    assertThat(
            ChildJvm.run(
                ClassPathTest.Program.class,
                ChildJvm.classPathWithout("micrometer-(core|jakarta).*|.*micrometer-metrics.*")))
        .contains("true: parallel-phaseloop-");
  }
}
