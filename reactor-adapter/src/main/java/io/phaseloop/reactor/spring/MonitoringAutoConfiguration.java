package io.phaseloop.reactor.spring;

import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.autoconfigure.endpoint.expose.EndpointExposure;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;

/**
 * Gives stalls their WebFlux routes and, if the application has Actuator, adds the endpoint and the
 * health contributor {@code loops}.
 */
@AutoConfiguration(after = PhaseloopAutoConfiguration.class)
@Conditional(PhaseloopAutoConfiguration.Enabled.class)
public final class MonitoringAutoConfiguration {
  MonitoringAutoConfiguration() {}

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
  static final class WebFlux {
    @Bean
    RouteFilter phaseloopRouteFilter() {
      return new RouteFilter();
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(
      name =
          "org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint")
  static final class Endpoint {
    @Bean
    @ConditionalOnAvailableEndpoint
    LoopsEndpoint phaseloopEndpoint() {
      return new LoopsEndpoint();
    }

    @Bean
    @ConditionalOnAvailableEndpoint(endpoint = LoopsEndpoint.class, exposure = EndpointExposure.WEB)
    TimelineExtension phaseloopTimelineExtension() {
      return new TimelineExtension();
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.boot.health.contributor.HealthIndicator")
  static final class Health {
    /** Boot names the contributor after the bean. */
    @Bean
    @ConditionalOnEnabledHealthIndicator("loops")
    @ConditionalOnMissingBean(name = "loopsHealthIndicator")
    LoopsHealth loopsHealthIndicator() {
      return new LoopsHealth();
    }
  }
}
