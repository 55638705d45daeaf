package io.phaseloop.net;

import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.Transport;
import io.phaseloop.testing.ChildJvm;
import java.io.BufferedReader;
import java.io.File;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Linux only: macOS drops the connection that it could not accept. */
@EnabledOnOs(OS.LINUX)
class DescriptorShortageTest extends NetFixture {
  private static final int LIMIT = 128;

  @TempDir static Path directory;

  /** With no descriptor left, the JVM loads classes only from jars that it has open. */
  @BeforeAll
  static void packClasses() {
    int status =
        ToolProvider.findFirst("jar")
            .orElseThrow()
            .run(System.out, System.err, "-c0f", jar(), "-C", "target/classes", "io");
    assertThat(status).isZero();
  }

  @OnEachTransport
  void acceptingPausesAndRecovers(Transport transport) throws Exception {
    List<String> command =
        new ArrayList<>(List.of("sh", "-c", "ulimit -n " + LIMIT + " && exec \"$@\"", "sh"));
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(ChildJvm.transportFlags());
    command.addAll(List.of("--enable-native-access=ALL-UNNAMED", "-XX:TieredStopAtLevel=1", "-cp"));
    command.add(jar() + File.pathSeparator + System.getProperty("java.class.path"));
    command.addAll(List.of(EchoServer.class.getName(), transport.name()));
    Process server = new ProcessBuilder(command).redirectErrorStream(true).start();
    List<java.net.Socket> clients = new ArrayList<>();
    try (BufferedReader output = server.inputReader()) {
      int port = Integer.parseInt(lineWith("port ", output).substring("port ".length()));
      for (int i = 0; i < LIMIT; i++) {
        clients.add(dial(new InetSocketAddress(LOOPBACK, port)));
      }
      assertThat(lineWith("Accepting is paused", output)).contains("EMFILE");

      assertEchoes(clients.get(0));
      for (java.net.Socket client : clients.subList(0, LIMIT - 1)) {
        client.close();
      }
      assertEchoes(clients.get(LIMIT - 1));

      server.toHandle().destroy();
      assertThat(output.lines()).as("one report for one shortage").isEmpty();
    } finally {
      server.destroyForcibly();
      for (java.net.Socket client : clients) {
        client.close();
      }
    }
  }

  private static String jar() {
    return directory.resolve("classes.jar").toString();
  }

  private static void assertEchoes(java.net.Socket client) throws Exception {
    send(client, "!");
    assertThat(receive(client, 1)).isEqualTo("!");
  }

  private static String lineWith(String words, BufferedReader output) {
    return output.lines().filter(line -> line.contains(words)).findFirst().orElseThrow();
  }

  static final class EchoServer {
    public static void main(String[] args) {
      Loop.builder()
          .transport(Transport.valueOf(args[0]))
          .run(
              loop -> {
                // It must not outlive a test that has hung.
                loop.setTimeout(loop::close, Duration.ofMinutes(1));
                Net.createServer(socket -> socket.pipeTo(socket))
                    .listen(0, "127.0.0.1")
                    .thenAccept(address -> System.out.println("port " + address.getPort()));
              });
    }

    private EchoServer() {}
  }
}
