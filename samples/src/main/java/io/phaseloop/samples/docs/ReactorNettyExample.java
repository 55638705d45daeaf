package io.phaseloop.samples.docs;

import io.phaseloop.LoopGroup;
import io.phaseloop.reactor.LoopNetty;
import io.phaseloop.reactor.LoopSchedulers;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;
import reactor.netty.resources.LoopResources;

/** Reactor Netty on its own loops, and on a group: by name, as the default, and shared. */
public final class ReactorNettyExample {
  private ReactorNettyExample() {}

  public static void main(String[] args) {
    Disposable undoDefaults = LoopNetty.install();

    LoopGroup loops = LoopGroup.start(4);
    LoopResources resources = LoopNetty.resources(loops);

    DisposableServer server =
        HttpServer.create()
            .runOn(resources)
            .host("127.0.0.1")
            .handle((request, response) -> response.sendString(Mono.just("Hello")))
            .bindNow();

    Disposable undo = LoopNetty.install(loops);

    HttpClient client = HttpClient.create().remoteAddress(server::address);
    System.out.println(client.get().responseContent().aggregate().asString().block());

    Disposable unshare = LoopSchedulers.install(loops);

    unshare.dispose();
    undo.dispose();
    server.disposeNow();
    loops.close();

    undoDefaults.dispose();
  }
}
