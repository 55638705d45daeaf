package io.phaseloop.samples.docs;

import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.http.Http;
import io.phaseloop.http.LoadShedding;
import io.phaseloop.reactor.LoopNetty;
import java.time.Duration;
import reactor.netty.http.server.HttpServer;
import reactor.netty.resources.LoopResources;

/** Load shedding on both kinds of server. */
public final class OverloadExample {
  private OverloadExample() {}

  public static void main(String[] args) {
    LoopGroup loops = LoopGroup.start(1);
    LoopResources resources = LoopNetty.resources(loops);

    LoadShedding policy = LoadShedding.after(Duration.ofMillis(100)).exempt("/checkout");

    HttpServer server = LoopNetty.shedLoad(HttpServer.create().runOn(resources), policy);

    server.host("127.0.0.1").bindNow().disposeNow();
    loops.close();

    Loop.run(
        loop -> {
          Http.createServer((request, response) -> response.end("Hello\n")).shedLoad(policy);
        });
  }
}
