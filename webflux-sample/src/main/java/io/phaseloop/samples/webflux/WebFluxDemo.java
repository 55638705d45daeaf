package io.phaseloop.samples.webflux;

import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.annotation.Import;

/** Serves {@link Routes} until Ctrl-C. Arguments are Spring's, such as {@code --server.port=0}. */
@SpringBootConfiguration(proxyBeanMethods = false)
@EnableAutoConfiguration
@Import(Routes.class)
public final class WebFluxDemo {
  WebFluxDemo() {}

  public static void main(String[] args) {
    String port =
        new SpringApplicationBuilder(WebFluxDemo.class)
            .properties("management.endpoints.web.exposure.include=health,metrics,loops")
            .run(args)
            .getEnvironment()
            .getRequiredProperty("local.server.port");
    System.out.print(
        """

        A WebFlux application with no phaseloop code. Each reply names its thread. Try:
          curl URL/hello
          curl URL/retry                  # a WebClient call that times out, fails, then works
          curl URL/events                 # server-sent events; Ctrl-C here lets them finish
          curl -T FILE URL/upload         # any size, in bounded memory
          curl URL/slow/7                 # blocks its loop by mistake
          curl URL/actuator/loops         # names that method and route
        To compare, start it with --phaseloop.enabled=false or --phaseloop.share-loops=true.
        """
            .replace("URL", "http://127.0.0.1:" + port));
  }
}
