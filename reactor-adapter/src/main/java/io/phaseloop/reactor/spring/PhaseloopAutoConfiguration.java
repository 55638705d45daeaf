package io.phaseloop.reactor.spring;

import io.phaseloop.reactor.LoopMetrics;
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
 * phaseloop.enabled=false} switches it off.
 */
@AutoConfiguration(
    beforeName = {
      "org.springframework.boot.reactor.netty.autoconfigure.NettyReactiveWebServerAutoConfiguration",
      "org.springframework.boot.http.client.autoconfigure.reactive.ReactiveHttpClientAutoConfiguration",
      "org.springframework.boot.rsocket.autoconfigure.RSocketServerAutoConfiguration"
    })
@Conditional(PhaseloopAutoConfiguration.Enabled.class)
public final class PhaseloopAutoConfiguration {
  static final String RESOURCE_FACTORY = "phaseloopReactorResourceFactory";

  PhaseloopAutoConfiguration() {}

  @Bean
  static SwapIn phaseloopSwapIn() {
    return new SwapIn();
  }

  static boolean isOn(Environment environment, String property, boolean byDefault) {
    return Binder.get(environment).bind(property, Boolean.class).orElseGet(() -> byDefault);
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(
      name = {
        "reactor.netty.http.HttpResources",
        "org.springframework.http.client.ReactorResourceFactory"
      })
  static final class Netty {
    /** Boot gives this bean's loops to the server, and to the clients that it builds. */
    @Bean(RESOURCE_FACTORY)
    @ConditionalOnMissingBean
    ReactorResourceFactory resourceFactory() {
      return IoLoops.resourceFactory();
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "io.micrometer.core.instrument.binder.MeterBinder")
  static final class Micrometer {
    /** Boot binds it to the application's registry, and closes it with the context. */
    @Bean
    @ConditionalOnMissingBean
    LoopMetrics phaseloopMetrics() {
      return new LoopMetrics();
    }
  }

  /** Boot's own condition compares text, so it would misread {@code off} or {@code yes}. */
  static final class Enabled extends SpringBootCondition {
    @Override
    public ConditionOutcome getMatchOutcome(ConditionContext context, AnnotatedTypeMetadata type) {
      boolean on = isOn(context.getEnvironment(), "phaseloop.enabled", true);
      return new ConditionOutcome(on, "phaseloop.enabled is " + on);
    }
  }
}
