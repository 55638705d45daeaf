package io.phaseloop.internal.watch;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.embedded.EmbeddedChannel;
import io.phaseloop.AsyncLocal;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.internal.probe.Probe;
import io.phaseloop.testing.Loops;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class CallbackNamesTest {
  private static final String HERE = CallbackNamesTest.class.getName();

  private static final class Work implements Runnable {
    @Override
    public void run() {}
  }

  private static final class Handler extends ChannelInboundHandlerAdapter {}

  @Test
  @SuppressWarnings("FutureReturnValueIgnored")
  void seesThroughOurWrappersAndNettys() {
    Consumer<Loop> program =
        loop -> {
          loop.nextTick(new Work());
          loop.queueMicrotask(new Work());
          loop.execute(new Work());
          loop.setImmediate(new Work());
          loop.setTimeout(new Work(), Duration.ZERO);
          loop.asNetty().submit(new Work());
          loop.asNetty().schedule(new Work(), 1, TimeUnit.MILLISECONDS);
          Promise.resolve(new Handler()).then(value -> value).thenAccept(value -> {});
          loop.call(Promise::resolve);
        };
    AsyncLocal<String> user = new AsyncLocal<>();
    for (List<String> names :
        List.of(namesIn(program), namesIn(loop -> user.run("ada", () -> program.accept(loop))))) {
      assertThat(names).filteredOn((HERE + "$Work")::equals).hasSize(7);
      assertThat(names).filteredOn(("lambda in " + HERE)::equals).hasSize(3);
      assertThat(names).doesNotContain(HERE + "$Handler");
    }
  }

  @Test
  void namesASocketEventAfterItsLastHandlerOrElseItsChannel() {
    assertThat(CallbackNames.of(new EmbeddedChannel(new Handler()).unsafe()))
        .isEqualTo(HERE + "$Handler");
    assertThat(CallbackNames.of(new EmbeddedChannel().unsafe()))
        .isEqualTo(EmbeddedChannel.class.getName());
  }

  @Test
  void namesTheFrameThatADispatcherCalledLast() {
    assertThat(
            CallbackNames.of(
                stack(
                    "java.util.concurrent.CountDownLatch.await",
                    "reactor.core.publisher.Mono.block",
                    "org.postgresql.Statement.execute",
                    "org.springframework.jdbc.core.JdbcTemplate.query",
                    "com.shop.Orders.lambda$list$12",
                    "com.shop.Orders$$SpringCGLIB$$0.list",
                    "reactor.core.publisher.FluxMap.onNext",
                    "com.shop.AuditFilter.filter",
                    "io.phaseloop.internal.engine.Drain.call")))
        .isEqualTo("lambda in com.shop.Orders.list(Source.java:7)");
  }

  @Test
  void doesNotBlameTheCallerOfTheLoop() {
    assertThat(
            CallbackNames.of(
                stack(
                    "io.phaseloop.internal.engine.Drain.call",
                    "io.phaseloop.Loop.run",
                    "com.shop.Main.main")))
        .isNull();
  }

  private static StackTraceElement[] stack(String... methods) {
    return Arrays.stream(methods)
        .map(
            method -> {
              int dot = method.lastIndexOf('.');
              return new StackTraceElement(
                  method.substring(0, dot), method.substring(dot + 1), "Source.java", 7);
            })
        .toArray(StackTraceElement[]::new);
  }

  private static List<String> namesIn(Consumer<Loop> program) {
    List<String> names = new ArrayList<>();
    Loop.run(
        loop -> {
          Loops.engine(loop)
              .probes()
              .attach(
                  new Probe(true) {
                    @Override
                    protected void begin(Kind kind, Object callback) {
                      names.add(CallbackNames.of(callback));
                    }
                  });
          program.accept(loop);
        });
    return names;
  }
}
