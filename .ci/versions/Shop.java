package org.example;

import java.net.URI;
import java.util.List;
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
      int port = context.getEnvironment().getRequiredProperty("local.server.port", int.class);
      Traffic.report(port);
      if (context.containsBean("phaseloopEndpoint")) {
        for (String path : List.of("loops", "loops/timeline.json", "loops/timeline.svg?seconds=1")) {
          URI.create("http://127.0.0.1:" + port + "/actuator/" + path).toURL().openStream().close();
        }
        System.out.println("Actuator has the loops and their timeline");
      }
      database.disposeNow();
    }
  }

  @GetMapping("/")
  String query() {
    return Traffic.query(database);
  }
}
