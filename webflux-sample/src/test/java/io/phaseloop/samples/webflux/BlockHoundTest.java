package io.phaseloop.samples.webflux;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.Promise;
import io.phaseloop.SystemException;
import io.phaseloop.crypto.Crypto;
import io.phaseloop.dns.Dns;
import io.phaseloop.dns.DnsResolver;
import io.phaseloop.fs.Fs;
import io.phaseloop.fs.ReadOptions;
import io.phaseloop.net.Net;
import io.phaseloop.net.Server;
import io.phaseloop.net.SocketOptions;
import io.phaseloop.net.TlsOptions;
import io.phaseloop.process.ChildProcess;
import io.phaseloop.process.Command;
import io.phaseloop.process.Signal;
import io.phaseloop.process.Signals;
import io.phaseloop.process.Worker;
import io.phaseloop.reactor.LoopMetrics;
import io.phaseloop.reactor.LoopNetty;
import io.phaseloop.reactor.LoopSchedulers;
import io.phaseloop.reactor.internal.LoopBlockHound;
import io.phaseloop.zlib.Zlib;
import java.io.IOException;
import java.lang.reflect.Method;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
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
@SuppressWarnings("CheckReturnValue") // Some cases drop a promise on purpose.
class BlockHoundTest {
  private static final Duration SOON = Duration.ofMillis(5);

  @Test
  void flagsUsersBlockingOnALoopAndNothingElse() throws Exception {
    String log = run(Program.class, "(spring|logback|log4j|jul|slf4j|micrometer)-.*");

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
  void aMeterRegistryMayBlockAsALoopStartsAndEnds() throws Exception {
    String log = run(BlockingRegistry.class, "(spring|logback|log4j|jul|slf4j)-.*");

    assertThat(log).contains("has meters: true").doesNotContain("Blocking call");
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

  private static String run(Class<?> main, String leftOutJars) throws Exception {
    return ChildJvm.run(
        main,
        ChildJvm.classPathWithout(leftOutJars),
        "-XX:+AllowRedefinitionToAddDeleteMethods",
        "-XX:+IgnoreUnrecognizedVMOptions",
        "-XX:+EnableDynamicAgentLoading");
  }

  static final class BlockingRegistry {
    public static void main(String[] args) {
      BlockHound.install();
      MeterRegistry registry = new SimpleMeterRegistry();
      registry.config().onMeterAdded(meter -> LockSupport.parkNanos(1));
      registry.config().onMeterRemoved(meter -> LockSupport.parkNanos(1));
      new LoopMetrics().bindTo(registry);
      int before = registry.getMeters().size();
      try (Loop loop = Loop.builder().startOnFirstUse().start("lazy")) {
        loop.call(() -> Promise.resolve(1)).join();
        System.out.println("has meters: " + (registry.getMeters().size() > before));
      }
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
      useTheSystem();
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
            sendAFile(SocketOptions.defaults());
            sendAFile(SocketOptions.defaults().tls(tlsOptions()));
            Crypto.randomBytes(16)
                .thenCompose(
                    key -> Crypto.hmac("SHA-256", key, Fs.createReadStream(Path.of("pom.xml"))))
                .thenCompose(key -> Crypto.pbkdf2(key, key, 10, 16, "SHA-256"));
          });
    }

    private static void useTheSystem() throws IOException {
      String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
      try (DatagramSocket dns = new DatagramSocket(0, InetAddress.getLoopbackAddress())) {
        Loop.run(
            loop -> {
              loop.pool().blocking().submit(() -> answerNoSuchName(dns));
              DnsResolver.of(List.of((InetSocketAddress) dns.getLocalSocketAddress()))
                  .timeout(Duration.ofMinutes(1))
                  .resolve4("example.test")
                  .catchError(SystemException.class, notFound -> List.of());
              Dns.lookup("localhost");
              Zlib.gzip(ByteBuffer.allocate(10)).thenCompose(Zlib::gunzip);
              Fs.createReadStream(Path.of("pom.xml"))
                  .pipeThrough(Zlib.createGzip())
                  .pipeThrough(Zlib.createGunzip())
                  .toList();
              Command.of(java, "-version").run(ByteBuffer.allocate(0));
              ChildProcess child = Command.of(java, "-version").spawn();
              child.onSpawn(child::kill);
              Signals.on(Signal.SIGTERM, () -> {}).remove();
              Worker.start("worker", port -> {});
            });
      }
    }

    private static boolean answerNoSuchName(DatagramSocket dns) throws IOException {
      DatagramPacket packet = new DatagramPacket(new byte[512], 512);
      dns.receive(packet);
      ByteBuffer.wrap(packet.getData()).putShort(2, (short) 0x8183);
      dns.send(packet);
      return true;
    }

    private static TlsOptions tlsOptions() {
      Path dir = Path.of("../samples/src/main/resources/certificates");
      return TlsOptions.defaults()
          .cert(dir.resolve("cert.pem"), dir.resolve("key.pem"))
          .ca(dir.resolve("ca.pem"));
    }

    private static void sendAFile(SocketOptions options) {
      Path large = Path.of(System.getProperty("java.home"), "lib", "modules");
      Server server =
          Net.createServer(
              options,
              socket ->
                  Fs.createReadStream(large, ReadOptions.defaults().end(100_000)).pipeTo(socket));
      server
          .listen(0, "127.0.0.1")
          .thenCompose(address -> Net.connect(address, options).toList())
          .thenCompose(none -> server.close());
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
