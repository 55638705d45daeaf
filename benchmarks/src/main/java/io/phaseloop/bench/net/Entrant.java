package io.phaseloop.bench.net;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.phaseloop.bench.NodeRun;
import io.phaseloop.bench.Settings;
import io.phaseloop.bench.http.Server;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The server programs. Each serves from one thread. */
enum Entrant {
  PHASELOOP("phaseloop", LoopServer.class),
  NODE("Node", null),
  VERTX("Vert.x", VertxServer.class),
  NETTY("bare Netty", NettyServer.class);

  /** Vert.x turns Netty's leak sampling off by itself, so it is off for all. */
  static final List<String> FLAGS = List.of("-Dio.netty.leakDetection.level=disabled");

  final String title;
  private final @Nullable Class<?> main;

  Entrant(String title, @Nullable Class<?> main) {
    this.title = title;
    this.main = main;
  }

  /** Ours, and then the peers that the settings select. */
  static List<Entrant> chosen(Settings settings) {
    return Arrays.stream(values())
        .filter(each -> each == PHASELOOP || settings.peers().matcher(each.title).find())
        .toList();
  }

  Server start(Service service, AddOn addOn) throws IOException, InterruptedException {
    String file =
        switch (service) {
          case HELLO_TLS -> Payload.keyStore().toString();
          case TRANSFER, TRANSFER_TLS -> Payload.file().toString();
          case ECHO, HELLO -> "none";
        };
    List<String> command = new ArrayList<>(main == null ? node() : Server.java(FLAGS, main));
    if (main != null) {
      int at = command.indexOf("-cp") + 1;
      command.set(at, addOn.addTo(command.get(at)));
    }
    command.addAll(List.of(service.name(), addOn.argument(), file));
    if (service == Service.TRANSFER_TLS) {
      command.add(Payload.keyStore().toString());
    }
    return new Server(command);
  }

  private static List<String> node() throws IOException {
    try (InputStream script = requireNonNull(Entrant.class.getResourceAsStream("/node/net.js"))) {
      return List.of(
          NodeRun.PROGRAM, "--expose-gc", "-e", new String(script.readAllBytes(), UTF_8));
    }
  }
}
