package io.phaseloop.reactor.spring;

import io.phaseloop.reactor.LoopMetrics;
import io.phaseloop.reactor.internal.StockGroups;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionOutcome;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.SpringBootCondition;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.http.client.ReactorResourceFactory;

/**
 * Runs WebFlux, Reactor Netty's clients and Reactor's shared schedulers on loops. {@code
 * phaseloop.enabled=false} switches it off. After AOT processing the beans exist even so, and then
 * do what stock would.
 */
@AutoConfiguration(
    beforeName = {
      "org.springframework.boot.reactor.netty.autoconfigure.NettyReactiveWebServerAutoConfiguration",
      "org.springframework.boot.http.client.autoconfigure.reactive.ReactiveHttpClientAutoConfiguration",
      "org.springframework.boot.rsocket.autoconfigure.RSocketServerAutoConfiguration",
      // Spring Boot 3.5's names for them.
      "org.springframework.boot.autoconfigure.web.reactive.ReactiveWebServerFactoryAutoConfiguration",
      "org.springframework.boot.autoconfigure.web.reactive.function.client.ClientHttpConnectorAutoConfiguration",
      "org.springframework.boot.autoconfigure.http.client.reactive.ClientHttpConnectorAutoConfiguration",
      "org.springframework.boot.autoconfigure.rsocket.RSocketServerAutoConfiguration"
    })
public final class PhaseloopAutoConfiguration {
  static final String SWAP_IN = "phaseloopSwapIn";
  static final String RESOURCE_FACTORY = "phaseloopReactorResourceFactory";

  PhaseloopAutoConfiguration() {}

  @Bean(SWAP_IN)
  static SwapIn phaseloopSwapIn() {
    return new SwapIn();
  }

  @Configuration(proxyBeanMethods = false)
  @Conditional(Enabled.class)
  @ConditionalOnClass(
      name = {
        "reactor.netty.http.HttpResources",
        "org.springframework.http.client.ReactorResourceFactory"
      })
  static final class Netty {
    /** Boot gives this bean's loops to the server, and to the clients that it builds. */
    @Bean(RESOURCE_FACTORY)
    @ConditionalOnMissingBean
    ReactorResourceFactory resourceFactory(SwapIn swapIn, Environment environment) {
      Duration quietPeriod =
          Binder.get(environment)
              .bind("spring.reactor.netty.shutdown-quiet-period", Duration.class)
              .orElse(null);
      StockGroups.Install io = swapIn.io();
      if (io != null) {
        return new LoopResourceFactory(io.http(), quietPeriod);
      }
      ReactorResourceFactory stock = new ReactorResourceFactory();
      if (quietPeriod != null) {
        stock.setShutdownQuietPeriod(quietPeriod);
      }
      return stock;
    }
  }

  @Configuration(proxyBeanMethods = false)
  @Conditional(Enabled.class)
  @ConditionalOnClass(name = "io.micrometer.core.instrument.binder.MeterBinder")
  static final class Micrometer {
    /** Boot binds it to the application's registry, and closes it with the context. */
    @Bean
    @ConditionalOnMissingBean
    @Nullable LoopMetrics phaseloopMetrics(Environment environment) {
      return SpringSettings.isEnabled(environment) ? new LoopMetrics() : null;
    }
  }

  /** Boot's own condition compares text, so it would misread {@code off} or {@code yes}. */
  static final class Enabled extends SpringBootCondition {
    @Override
    public ConditionOutcome getMatchOutcome(ConditionContext context, AnnotatedTypeMetadata type) {
      boolean on = SpringSettings.isEnabled(context.getEnvironment());
      return new ConditionOutcome(on, "phaseloop.enabled is " + on);
    }
  }
}
