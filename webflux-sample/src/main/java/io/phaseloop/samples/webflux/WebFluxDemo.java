package io.phaseloop.samples.webflux;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Import;

/** Serves {@link Routes} until Ctrl-C. Arguments are Spring's, such as {@code --server.port=0}. */
@SpringBootConfiguration(proxyBeanMethods = false)
@EnableAutoConfiguration
@Import(Routes.class)
public final class WebFluxDemo {
  WebFluxDemo() {}

  public static void main(String[] args) {
    String port =
        SpringApplication.run(WebFluxDemo.class, args)
            .getEnvironment()
            .getRequiredProperty("local.server.port");
    System.out.print(
        """

        A WebFlux application with no phaseloop code. Each reply names its thread. Try:
          curl URL/hello
          curl URL/retry                  # a WebClient call that times out, fails, then works
          curl URL/events                 # server-sent events; Ctrl-C here lets them finish
          curl -T FILE URL/upload         # any size, in bounded memory
        To compare, start it with --phaseloop.enabled=false or --phaseloop.share-loops=true.
        """
            .replace("URL", "http://127.0.0.1:" + port));
  }
}
