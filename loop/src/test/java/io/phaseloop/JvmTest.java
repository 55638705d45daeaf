package io.phaseloop;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.testing.ChildJvm;
import io.phaseloop.testing.Loopback;
import java.io.IOException;
import java.net.Socket;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** What only a fresh JVM can show: its exit, and transports that do not load. */
class JvmTest {
  @Test
  void startedLoopKeepsTheJvmUntilItClosesAndADaemonDoesNot() throws Exception {
    ChildJvm child = ChildJvm.run(OutlivesMain.class);
    assertThat(child.output().lines()).endsWith("main has ended", "timer fired");
    assertThat(child.status()).isZero();
  }

  static final class OutlivesMain {
    public static void main(String[] args) {
      Loop.run(loop -> loop.setImmediate(() -> {}));
      Loop daemon = Loop.builder().daemon(true).start("daemon");
      Loopback.addIdleChannel(daemon);
      Thread main = Thread.currentThread();
      Loop loop = Loop.start("kept");
      Loopback.addIdleChannel(loop);
      loop.execute(
          () ->
              Promise.whileTrue(main::isAlive, () -> loop.delay(ofMillis(1)))
                  .thenRun(() -> System.out.println("main has ended"))
                  .thenCompose(ended -> loop.delay(ofMillis(100)))
                  .thenRun(() -> System.out.println("timer fired"))
                  .andFinally(loop::close));
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void defaultOnLinuxIsEpoll() {
    Loop.run(loop -> assertThat(loop.transport()).isEqualTo(Transport.EPOLL));
  }

  @Test
  @EnabledOnOs(OS.MAC)
  void defaultOnMacIsKqueue() {
    Loop.run(loop -> assertThat(loop.transport()).isEqualTo(Transport.KQUEUE));
  }

  @Test
  void withoutNativeLibrariesItRunsOnNioAndSaysWhy() throws Exception {
    ChildJvm child =
        ChildJvm.run(
            NoNatives.class,
            jar ->
                jar.matches("netty-transport-native-(epoll|kqueue).*") || jar.contains("io_uring"));
    assertThat(child.output())
        .containsOnlyOnce("Running on NIO, because")
        .containsPattern("because .*(cannot load: .*UnsatisfiedLinkError|has no native transport)")
        .contains("NIO echoed 7")
        .containsPattern("refused: The epoll transport cannot load: \\w+")
        .containsPattern("refused: The kqueue transport cannot load: \\w+")
        .containsPattern(
            "refused: The io_uring transport cannot load: .*netty-transport-native-io_uring");
    assertThat(child.status()).isZero();
  }

  static final class NoNatives {
    public static void main(String[] args) throws IOException {
      try (Loop loop = Loop.start("fallback");
          Socket client = Loopback.connect(Loopback.listen(loop, Loopback::echo))) {
        System.out.println(loop.transport() + " echoed " + Loopback.exchange(client, 7));
      }
      for (Transport transport : Transport.values()) {
        try {
          Loop.builder().transport(transport);
        } catch (IllegalStateException e) {
          System.out.println("refused: " + e.getMessage());
        }
      }
    }
  }
}
