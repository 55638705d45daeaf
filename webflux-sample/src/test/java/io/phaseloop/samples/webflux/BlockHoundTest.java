package io.phaseloop.samples.webflux;

import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.Promise;
import io.phaseloop.crypto.Crypto;
import io.phaseloop.fs.Fs;
import io.phaseloop.net.Net;
import io.phaseloop.net.Server;
import io.phaseloop.reactor.LoopNetty;
import io.phaseloop.reactor.LoopSchedulers;
import io.phaseloop.reactor.internal.LoopBlockHound;
import java.lang.reflect.Method;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.test.util.ReflectionTestUtils;
import reactor.blockhound.BlockHound;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.netty.DisposableServer;
import reactor.netty.tcp.TcpClient;
import reactor.netty.tcp.TcpServer;

@Timeout(ChildJvm.LIMIT_SECONDS)
class BlockHoundTest {
  private static final Duration SOON = Duration.ofMillis(5);

  @Test
  void flagsUsersBlockingOnALoopAndNothingElse() throws Exception {
    String log =
        ChildJvm.run(
            Program.class,
            ChildJvm.classPathWithout("(spring|logback|log4j|jul|slf4j|micrometer)-.*"),
            "-XX:+AllowRedefinitionToAddDeleteMethods",
            "-XX:+IgnoreUnrecognizedVMOptions",
            "-XX:+EnableDynamicAgentLoading");

    assertThat(log.lines().filter(line -> line.startsWith("flagged ")))
        .containsExactly(
            "flagged main of run",
            "flagged timer of run",
            "flagged task of a started loop",
            "flagged parallel()",
            "flagged socket event",
            "flagged task at shutdown");
    assertThat(log).contains("Unhandled error on loop", "The connection from");
  }

  @Test
  void everyAllowedMethodExists() throws ClassNotFoundException {
    List<Object> methods =
        new ArrayList<>((List<?>) ReflectionTestUtils.getField(LoopBlockHound.class, "ALLOWED"));
    methods.add(ReflectionTestUtils.getField(LoopBlockHound.class, "DISALLOWED"));
    for (Object method : methods) {
      String[] parts = method.toString().split("#", 2);
      assertThat(Class.forName("io.phaseloop." + parts[0]).getDeclaredMethods())
          .extracting(Method::getName)
          .contains(parts[1]);
    }
  }

  /** Nothing of the library is used before BlockHound is in place, so first uses are seen too. */
  static final class Program {
    private static final ThreadLocal<String> BLOCKING = new ThreadLocal<>();

    public static void main(String[] args) throws Exception {
      BlockHound.builder()
          .loadIntegrations()
          .blockingMethodCallback(
              method -> {
                String where = BLOCKING.get();
                System.out.println(
                    "flagged "
                        + (where != null
                            ? where
                            : Arrays.toString(new Throwable().getStackTrace())));
              })
          .install();
      block("caller before run");
      onTheCallersThread();
      block("caller after run");
      onStartedLoops();
    }

    private static void onTheCallersThread() {
      Loop.run(
          loop -> {
            block("main of run");
            loop.setTimeout(() -> block("timer of run"), SOON);
            loop.transport();
            loop.pool().cpu().submit(() -> block("CPU lane"));
            loop.pool().blocking().submit(() -> block("blocking lane"));
            Fs.readFile(Path.of("pom.xml"));
            failOneConnection();
            Crypto.randomBytes(16)
                .thenCompose(
                    key -> Crypto.hmac("SHA-256", key, Fs.createReadStream(Path.of("pom.xml"))))
                .thenCompose(key -> Crypto.pbkdf2(key, key, 10, 16, "SHA-256"));
          });
    }

    private static void failOneConnection() {
      Server server =
          Net.createServer(
              socket -> {
                throw new IllegalStateException("to be logged");
              });
      server
          .listen(0, "localhost")
          .thenCompose(address -> Net.connect(address.getPort(), "localhost").toList())
          .thenCompose(none -> server.close());
    }

    private static void onStartedLoops() throws InterruptedException {
      LoopGroup loops = Loop.builder().daemon(true).startGroup("io", 1);
      Loop loop = loops.next();
      loop.execute(
          () -> {
            throw new IllegalStateException("to be logged");
          });
      CompletableFuture.runAsync(() -> block("task of a started loop"), loop).join();
      for (int i = 0; i < 5000; i++) {
        loop.call(() -> Promise.resolve(1)).join(); // Quick turns make the loop spin.
      }

      LoopSchedulers.install();
      Mono.delay(SOON).map(tick -> block("parallel()")).block();
      Flux.range(0, 5000)
          .publishOn(Schedulers.parallel())
          .timeout(Duration.ofMinutes(1))
          .blockLast();

      LoopNetty.install(loops);
      DisposableServer server =
          TcpServer.create()
              .host("127.0.0.1")
              .handle((in, out) -> in.receive().next().map(bytes -> block("socket event")).then())
              .bindNow();
      TcpClient.create()
          .remoteAddress(server::address)
          .handle((in, out) -> out.sendString(Mono.delay(SOON).thenReturn("x")).neverComplete())
          .connectNow()
          .onDispose()
          .block();

      var ended = loop.asNetty().shutdownGracefully(300, 5000, TimeUnit.MILLISECONDS);
      loop.execute(() -> block("task at shutdown"));
      ended.await();
    }

    private static boolean block(String where) {
      BLOCKING.set(where);
      LockSupport.parkNanos(1);
      BLOCKING.remove();
      return true;
    }
  }
}
