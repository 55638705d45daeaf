package io.phaseloop.samples.webflux;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.web.server.context.WebServerApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.web.reactive.function.client.WebClient;

/** The demo on a free port, and a blocking client for it that owes nothing to Netty. */
record App(ConfigurableApplicationContext context) implements AutoCloseable {
  static App start(String... properties) {
    return start(WebFluxDemo.class, properties);
  }

  static App start(Class<?> extraBeans, String... properties) {
    return new App(
        new SpringApplicationBuilder(WebFluxDemo.class, extraBeans)
            .properties(
                "server.port=0", "logging.level.root=warn", "logging.level.io.phaseloop=info")
            .properties(properties)
            .registerShutdownHook(false)
            .run());
  }

  int port() {
    return ((WebServerApplicationContext) context).getWebServer().getPort();
  }

  String url(String path) {
    return "http://127.0.0.1:" + port() + path;
  }

  HttpURLConnection open(String path) throws IOException {
    HttpURLConnection connection =
        (HttpURLConnection) URI.create(url(path)).toURL().openConnection(Proxy.NO_PROXY);
    connection.setRequestProperty("Accept", "*/*");
    connection.setReadTimeout(30_000);
    return connection;
  }

  String get(String path) {
    try (InputStream body = open(path).getInputStream()) {
      return new String(body.readAllBytes(), StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The thread on which this client receives a reply. */
  String threadOf(WebClient client) {
    return client
        .get()
        .uri(url("/hello"))
        .retrieve()
        .bodyToMono(String.class)
        .map(body -> Thread.currentThread().getName())
        .block();
  }

  WebClient builtClient() {
    return context.getBean(WebClient.Builder.class).build();
  }

  @Override
  public void close() {
    context.close();
  }
}
