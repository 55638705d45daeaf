package org.example;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.netty.DisposableServer;

/** A WebFlux application that has only the dependency. */
@SpringBootApplication
@RestController
public class Shop {
  private static volatile DisposableServer database;

  public static void main(String[] args) throws Exception {
    try (ConfigurableApplicationContext context = SpringApplication.run(Shop.class, args)) {
      Traffic.download();
      database = Traffic.database();
      Traffic.report(context.getEnvironment().getRequiredProperty("local.server.port", int.class));
      database.disposeNow();
    }
  }

  @GetMapping("/")
  String query() {
    return Traffic.query(database);
  }
}
