package io.phaseloop.samples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;

class TcpProxyTest {
  @Test
  @DisabledOnOs(OS.WINDOWS)
  void withNoTargetItEchoesAndStopsAtSigterm() throws Exception {
    try (RunningDemo demo = new RunningDemo(TcpProxy.class)) {
      try (Socket client = demo.connect()) {
        say(client, "hello");
        assertThat(hear(client)).isEqualTo("hello");
      }

      try (Socket idle = demo.connect()) {
        idle.getOutputStream().write('!');
        assertThat(idle.getInputStream().read()).isEqualTo('!');
        demo.terminate();
        assertThat(demo.exitStatus()).isZero();
      }
      assertThat(demo.printed()).contains("an echo server", "nc 127.0.0.1 " + demo.port());
    }
  }

  @Test
  void passesEachEndOnAndSurvivesATargetThatIsDown() throws Exception {
    ServerSocket target = listener();
    try (RunningDemo demo = new RunningDemo(TcpProxy.class, "0", "" + target.getLocalPort())) {
      try (Socket client = demo.connect();
          Socket served = target.accept()) {
        say(served, "goodbye");
        assertThat(hear(client)).isEqualTo("goodbye");
        say(client, "wait!");
        assertThat(hear(served)).isEqualTo("wait!");
      }

      target.close();
      for (int attempt = 0; attempt < 2; attempt++) {
        try (Socket client = demo.connect()) {
          assertThat(hear(client)).isEmpty();
          assertThat(demo.awaitLine("A connection failed")).contains("ECONNREFUSED");
        }
      }
    } finally {
      target.close();
    }
  }

  @Test
  void namesAMistakeOrATakenPort() throws Exception {
    assertThat(RunningDemo.refusal(TcpProxy.class, "0", "localhost"))
        .isEqualTo(
            "demo: \"localhost\" is neither PORT nor HOST:PORT."
                + " Usage: ./demo proxy [ADDRESS [TARGET]]");
    try (ServerSocket taken = listener()) {
      assertThat(RunningDemo.refusal(TcpProxy.class, "" + taken.getLocalPort()))
          .startsWith("demo: EADDRINUSE");
    }
  }

  static ServerSocket listener() throws IOException {
    return new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
  }

  private static void say(Socket socket, String text) throws IOException {
    socket.getOutputStream().write(text.getBytes(UTF_8));
    socket.shutdownOutput();
  }

  private static String hear(Socket socket) throws IOException {
    return new String(socket.getInputStream().readAllBytes(), UTF_8);
  }
}
