package io.phaseloop.services;

import static java.util.Objects.requireNonNull;

import io.phaseloop.bench.http.Backend;
import io.phaseloop.bench.http.Server;
import io.phaseloop.bench.http.SetUp;
import java.io.IOException;
import java.util.Locale;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.data.redis.autoconfigure.ClientResourcesBuilderCustomizer;
import org.springframework.cloud.gateway.filter.ratelimit.KeyResolver;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.core.ReactiveStringRedisTemplate;
import org.springframework.r2dbc.core.DatabaseClient;
import reactor.core.publisher.Mono;

/**
 * A Boot service that names nothing of phaseloop's: a profile in {@code application.properties}
 * makes each set-up. Beside its {@link Routes} it has one of Spring Cloud Gateway's.
 */
@SpringBootApplication(proxyBeanMethods = false)
public class BootService {
  public static void main(String[] arguments) throws IOException {
    Common.tuneIfAsked();
    SpringApplication application = new SpringApplication(BootService.class);
    application.setAdditionalProfiles(Common.SET_UP.name().toLowerCase(Locale.ROOT));
    ApplicationContext context = application.run(arguments);
    context
        .getBean(ReactiveStringRedisTemplate.class)
        .opsForValue()
        .set(Common.KEY, Backend.BODY)
        .block();
    context
        .getBean(DatabaseClient.class)
        .sql(
            "CREATE TABLE IF NOT EXISTS greetings AS SELECT 1 AS id, '%s' AS words"
                .formatted(Backend.BODY))
        .then()
        .block();
    Server.serveUntilReleased(
        requireNonNull(context.getEnvironment().getProperty("local.server.port", Integer.class)));
  }

  @Bean
  ClientResourcesBuilderCustomizer tuning() {
    return resources -> {
      if (Common.SET_UP == SetUp.TUNED) {
        resources.nettyCustomizer(Common.CONSOLIDATED_FLUSHES);
      }
    };
  }

  @Bean
  KeyResolver oneUser() {
    return exchange -> Mono.just("user");
  }
}
