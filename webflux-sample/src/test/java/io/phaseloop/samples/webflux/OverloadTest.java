package io.phaseloop.samples.webflux;

import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Shedder;
import io.phaseloop.reactor.LoopNetty;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.springframework.boot.reactor.netty.NettyServerCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.http.client.ReactorResourceFactory;
import org.springframework.web.server.WebFilter;
import reactor.netty.Connection;
import reactor.netty.ConnectionObserver;

/** Every request finds another ahead of it, which takes 200 ms of the loop's clock. */
class OverloadTest {
  private static final String ON = "phaseloop.overload.max-delay=100ms";

  @Test
  void shedsBeforeAnyFilterButNeverActuatorOrAnExemptPath() throws IOException {
    try (App app =
        App.start(
            Crowded.class,
            ON,
            "spring.webflux.base-path=/shop",
            "management.endpoints.web.base-path=/manage",
            "management.endpoint.health.group.ready.include=*",
            "management.endpoint.health.group.ready.additional-path=server:/up",
            "phaseloop.overload.exempt[0]=/shop/Checkout",
            "phaseloop.overload.exempt[1]=/shop/admin/**")) {
      assertThat(servedBeforeShedding(app, "/shop/hello")).isBetween(10, 20);
      List<String> filtered = app.context().getBean(Crowded.class).filtered;
      filtered.clear();

      assertThat(app.open("/shop/hello").getHeaderField("Retry-After")).isEqualTo("1");
      assertThat(filtered).isEmpty();
      for (String path : List.of("/manage/health", "/up", "/livez", "/Checkout", "/admin/a")) {
        app.open("/shop" + path).getResponseCode();
        assertThat(filtered).contains("/shop" + path);
      }
    }
  }

  @Test
  void withActuatorAtTheRootTheApplicationIsStillShed() throws IOException {
    try (App app =
        App.start(
            Crowded.class,
            ON,
            "management.endpoints.web.base-path=/",
            "management.endpoints.web.exposure.include=health,info",
            "management.endpoints.web.path-mapping.health=alive")) {
      assertThat(servedBeforeShedding(app, "/hello")).isBetween(10, 20);
      assertThat(app.get("/alive")).contains("UP");
      assertThat(app.open("/info").getResponseCode()).isEqualTo(200);
      assertThat(app.open("/hello").getResponseCode()).isEqualTo(503);
    }
  }

  @Test
  void isOffByDefault() throws IOException {
    try (App app = App.start(Crowded.class)) {
      assertThat(servedBeforeShedding(app, "/hello")).isEqualTo(30);
    }
  }

  private static int servedBeforeShedding(App app, String path) throws IOException {
    int served = 0;
    while (served < 30 && app.open(path).getResponseCode() == 200) {
      served++;
    }
    return served;
  }

  static class Crowded {
    final List<String> filtered = new CopyOnWriteArrayList<>();
    private final AtomicLong clock = new AtomicLong();

    @Bean
    LoopGroup loops() {
      return Loop.builder().clock(clock::get).startGroup("crowded", 1);
    }

    @Bean
    ReactorResourceFactory resources(LoopGroup loops) {
      ReactorResourceFactory factory = new ReactorResourceFactory();
      factory.setUseGlobalResources(false);
      factory.setLoopResources(LoopNetty.resources(loops));
      return factory;
    }

    @Bean
    NettyServerCustomizer crowd() {
      return server -> server.childObserve(this::delay);
    }

    @Bean
    WebFilter recorder() {
      return (exchange, chain) -> {
        filtered.add(exchange.getRequest().getPath().value());
        return chain.filter(exchange);
      };
    }

    private void delay(Connection unused, ConnectionObserver.State state) {
      if (state.equals(ConnectionObserver.State.CONFIGURED)) {
        Shedder shedder = Engine.current().backlog().shedder(Duration.ofMillis(100).toNanos());
        shedder.sheds(shedder.accepted(), "/ahead", target -> clock.get() > 0);
        clock.addAndGet(Duration.ofMillis(200).toNanos());
      }
    }
  }
}
