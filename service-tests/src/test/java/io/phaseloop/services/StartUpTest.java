package io.phaseloop.services;

import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.reactor.spring.OverloadAutoConfiguration;
import io.phaseloop.reactor.spring.PhaseloopAutoConfiguration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import reactor.core.publisher.Mono;

/** With every client on the class path, the application's beans are made as on stock. */
@Tag("oldest-boot")
class StartUpTest {
  static final class Greeter {
    @Value("${greeting}")
    String greeting;

    boolean isPostProcessed;
  }

  static class UntypedFactory {
    @Bean
    static Greeter greeter() {
      return new Greeter();
    }

    /** Any look-up by type makes this factory and its argument, to learn what it produces. */
    @Bean
    static FactoryBean<Object> product(Greeter greeter) {
      return new FactoryBean<>() {
        @Override
        public Object getObject() {
          return greeter.greeting;
        }

        @Override
        public Class<?> getObjectType() {
          return String.class;
        }
      };
    }

    @Bean
    static BeanPostProcessor marker() {
      return new BeanPostProcessor() {
        @Override
        public Object postProcessAfterInitialization(Object bean, String name) {
          if (bean instanceof Greeter greeter) {
            greeter.isPostProcessed = true;
          }
          return bean;
        }
      };
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"STOCK", "OWN_LOOPS", "SHARED_LOOPS"})
  void noBeanIsMadeBeforeItCanBeInjected(Mode mode) {
    try (App app = App.start(mode, List.of(UntypedFactory.class), "greeting=Hello")) {
      assertThat(app.bean(Greeter.class).greeting).isEqualTo("Hello");
    }
  }

  /** On its own, since a whole application has other post-processors that look beans up. */
  @Test
  void loadSheddingMakesNoBeanBeforeTheApplicationsPostProcessors() {
    try (var context =
        new AnnotationConfigApplicationContext(
            UntypedFactory.class, OverloadAutoConfiguration.class)) {
      assertThat(context.getBean(Greeter.class).isPostProcessed).isTrue();
    }
  }

  @EnableAutoConfiguration(exclude = PhaseloopAutoConfiguration.class)
  static class Excluding {}

  @Test
  void theAutoConfigurationMayBeExcluded() throws Exception {
    try (App app = App.start(Mode.OWN_LOOPS, List.of(Excluding.class))) {
      assertThat(app.serve(() -> Mono.just(App.thread()))).startsWith("reactor-http-");
    }
  }
}
