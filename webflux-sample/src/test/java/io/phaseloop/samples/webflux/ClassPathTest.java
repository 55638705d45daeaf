package io.phaseloop.samples.webflux;

import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.reactor.LoopSchedulers;
import io.phaseloop.reactor.spring.PhaseloopAutoConfiguration;
import io.phaseloop.rxjava.LoopRxSchedulers;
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
    assertThat(ChildJvm.run(Program.class, bootThree()))
        .contains("true: phaseloop needs Netty 4.2.7 or later, but the class path has Netty 4.1")
        .containsPattern("false: parallel-\\d")
        .doesNotContain("NoClassDefFoundError");
  }

  @Test
  void everyWayInNamesTheOldNettyAndLeavesReactorAsItWas() throws Exception {
    assertThat(ChildJvm.run(WithoutSpring.class, bootThree()).lines())
        .filteredOn(line -> line.startsWith("> "))
        .hasSize(6)
        .endsWith("> parallel-1")
        .filteredOn(line -> line.contains("phaseloop needs Netty 4.2"))
        .hasSize(5);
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

  private static List<String> bootThree() {
    List<String> classPath =
        new ArrayList<>(
            ChildJvm.classPathWithout(
                "(spring|netty|reactor-netty|logback|commons-logging|log4j|jul|slf4j)-.*"));
    classPath.add("target/boot-3/*");
    return classPath;
  }

  static final class WithoutSpring {
    public static void main(String[] args) {
      attempt(() -> Loop.run(loop -> {}));
      attempt(() -> Loop.start("old"));
      attempt(() -> LoopGroup.start(1));
      attempt(() -> LoopSchedulers.install());
      attempt(() -> LoopRxSchedulers.install());
      attempt(() -> System.out.println("> " + timerThread()));
    }

    private static void attempt(Runnable use) {
      try {
        use.run();
      } catch (IllegalStateException | LinkageError e) {
        System.out.println("> " + e);
      }
    }

    private static String timerThread() {
      return Mono.delay(Duration.ofMillis(1)).map(tick -> Thread.currentThread().getName()).block();
    }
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
          outcome = WithoutSpring.timerThread();
          context.close();
        } catch (IllegalStateException e) {
          outcome = e.getMessage();
        }
        System.out.println(enabled + ": " + outcome);
      }
    }
  }
}
