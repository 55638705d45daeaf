package io.phaseloop.reactor.spring;

import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;

/**
 * Has the WebFlux server shed load if {@code phaseloop.overload.max-delay} is set. The bean reads
 * that itself, because AOT processing fixes every condition at build time.
 */
@AutoConfiguration
@ConditionalOnClass(name = "reactor.netty.http.server.HttpServer")
public final class OverloadAutoConfiguration {
  OverloadAutoConfiguration() {}

  @Bean
  static WebServerShedding phaseloopWebServerShedding() {
    return new WebServerShedding();
  }
}
