package io.phaseloop.samples.webflux;

import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.reactor.spring.PhaseloopAutoConfiguration;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import reactor.core.publisher.Mono;

/** The auto-configuration among other jars and settings than the demo's. */
@Timeout(ChildJvm.LIMIT_SECONDS)
class ClassPathTest {
  @Test
  void bootThreeIsToldAboutNettyAndCanSwitchItOff() throws Exception {
    List<String> classPath =
        new ArrayList<>(
            ChildJvm.classPathWithout(
                "(spring|netty|reactor-netty|logback|commons-logging|log4j|jul|slf4j)-.*"));
    classPath.add("target/boot-3/*");
    assertThat(ChildJvm.run(Program.class, classPath))
        .contains("true: phaseloop needs Netty 4.2, but the class path has Netty 4.1")
        .containsPattern("false: parallel-\\d")
        .doesNotContain("NoClassDefFoundError");
  }

  @Test
  void withoutReactorNettyOnlyTheSchedulersMove() throws Exception {
    assertThat(
            ChildJvm.run(Program.class, ChildJvm.classPathWithout("(reactor-netty|spring-web).*")))
        .contains("no Reactor Netty", "true: parallel-phaseloop-");
  }

  @Test
  void stockSystemPropertiesSetTheThreadsAndTheTransport() throws Exception {
    assertThat(
            ChildJvm.run(
                Program.class,
                ChildJvm.classPathWithout("logback-.*|slf4j-.*|log4j-.*|jul-.*"),
                "-Dreactor.netty.ioWorkerCount=3",
                "-Dreactor.netty.native=false",
                "-Dreactor.schedulers.defaultPoolSize=5"))
        .contains("Reactor Netty on 3 loops (NIO); parallel() on 5 loops");
  }

  @ImportAutoConfiguration(PhaseloopAutoConfiguration.class)
  static final class Program {
    public static void main(String[] args) {
      for (boolean enabled : new boolean[] {true, false}) {
        SpringApplication application = new SpringApplication(Program.class);
        application.setWebApplicationType(WebApplicationType.NONE);
        String outcome;
        try {
          ConfigurableApplicationContext context =
              application.run("--phaseloop.enabled=" + enabled);
          outcome =
              Mono.delay(Duration.ofMillis(1))
                  .map(tick -> Thread.currentThread().getName())
                  .block();
          context.close();
        } catch (IllegalStateException e) {
          outcome = e.getMessage();
        }
        System.out.println(enabled + ": " + outcome);
      }
    }
  }
}
