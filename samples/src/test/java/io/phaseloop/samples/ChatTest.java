package io.phaseloop.samples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.net.http.WebSocket;
import java.net.http.WebSocketHandshakeException;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;

class ChatTest {
  private static final HttpClient CLIENT = HttpClient.newHttpClient();

  private RunningDemo demo;

  @BeforeEach
  void start() throws IOException {
    demo = new RunningDemo(Chat.class);
  }

  @AfterEach
  void stop() {
    demo.close();
  }

  @Test
  void membersHearEachOtherAndTextStaysText() throws Exception {
    Member first = new Member();
    assertThat(first.next()).isEqualTo("guest 1 has joined");
    Member second = new Member();
    assertThat(first.next()).isEqualTo("guest 2 has joined");
    assertThat(second.next()).isEqualTo("guest 2 has joined");

    second.socket.sendText("<b>grüß", false).join().sendText(" dich</b>", true).join();
    assertThat(first.next()).isEqualTo("guest 2: <b>grüß dich</b>");
    assertThat(second.next()).isEqualTo("guest 2: <b>grüß dich</b>");
    second.socket.sendText("x".repeat(5000), true).join();
    assertThat(first.next()).isEqualTo("guest 2 has left");

    HttpRequest page = HttpRequest.newBuilder(demo.uri("http", "/")).build();
    assertThat(CLIENT.send(page, BodyHandlers.ofString()).body())
        .contains(".textContent = text")
        .doesNotContain("innerHTML");
    WebSocket.Builder stranger = CLIENT.newWebSocketBuilder().header("Origin", "http://other.test");
    assertThatThrownBy(stranger.buildAsync(demo.uri("ws", "/room"), first)::join)
        .hasCauseInstanceOf(WebSocketHandshakeException.class);
    try (ServerSocket taken = TcpProxyTest.listener()) {
      assertThat(RunningDemo.refusal(Chat.class, "" + taken.getLocalPort()))
          .contains(taken.getLocalPort() + " is taken");
    }
  }

  @Test
  void aMemberWhoDoesNotReadIsDroppedAndTheRestGoOn() throws Exception {
    Member talker = new Member();
    assertThat(talker.next()).isEqualTo("guest 1 has joined");
    String message = "x".repeat(4000);

    Socket deaf = joinWithoutReading();
    try {
      assertThat(talker.next()).isEqualTo("guest 2 has joined");
      String heard = "";
      for (int sent = 0; sent < 5000 && !heard.equals("guest 2 has left"); sent++) {
        talker.socket.sendText(message, true).join();
        heard = talker.next();
      }
      assertThat(heard).isEqualTo("guest 2 has left");
    } finally {
      deaf.close();
    }
    demo.awaitLine("guest 2 is too slow");
    assertThat(talker.next()).isEqualTo("guest 1: " + message);
  }

  @Test
  void soIsOneWhoDoesNotReadTheAnswersToPings() throws Exception {
    // A ping with 125 bytes, masked with zeros.
    byte[] ping = new byte[6 + 125];
    ping[0] = (byte) 0x89;
    ping[1] = (byte) (0x80 | 125);
    Member witness = new Member();
    assertThat(witness.next()).isEqualTo("guest 1 has joined");

    try (Socket deaf = joinWithoutReading()) {
      assertThat(witness.next()).isEqualTo("guest 2 has joined");
      assertThatThrownBy(
              () -> {
                for (int sent = 0; sent < 500_000; sent++) {
                  deaf.getOutputStream().write(ping);
                }
              })
          .isInstanceOf(IOException.class);
    }
    demo.awaitLine("guest 2 is too slow");
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void sigtermSaysGoodbye() throws Exception {
    Member member = new Member();
    assertThat(member.next()).isEqualTo("guest 1 has joined");

    demo.terminate();

    assertThat(member.closeCode.join()).isNotEqualTo(1006);
    assertThat(demo.exitStatus()).isZero();
    assertThat(demo.printed()).doesNotContain("Exception");
  }

  private Socket joinWithoutReading() throws IOException {
    Socket socket = new Socket();
    socket.setReceiveBufferSize(4096);
    socket.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), demo.port()));
    String request =
        """
        GET /room HTTP/1.1
        Host: localhost
        Connection: Upgrade
        Upgrade: websocket
        Sec-WebSocket-Version: 13
        Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==

        """;
    socket.getOutputStream().write(request.replace("\n", "\r\n").getBytes(UTF_8));
    return socket;
  }

  /** The JDK's client, as a page of the demo's own origin. */
  private final class Member implements WebSocket.Listener {
    final CompletableFuture<Integer> closeCode = new CompletableFuture<>();
    private final BlockingQueue<String> heard = new LinkedBlockingQueue<>();
    private final StringBuilder parts = new StringBuilder();
    final WebSocket socket;

    Member() throws IOException {
      socket =
          CLIENT
              .newWebSocketBuilder()
              .header("Origin", demo.uri("http", "").toString())
              .buildAsync(demo.uri("ws", "/room"), this)
              .join();
    }

    String next() throws InterruptedException {
      return heard.take();
    }

    @Override
    public CompletionStage<?> onText(WebSocket from, CharSequence part, boolean last) {
      parts.append(part);
      if (last) {
        heard.add(parts.toString());
        parts.setLength(0);
      }
      from.request(1);
      return null;
    }

    @Override
    public CompletionStage<?> onClose(WebSocket from, int code, String reason) {
      closeCode.complete(code);
      return null;
    }

    @Override
    public void onError(WebSocket from, Throwable error) {
      closeCode.completeExceptionally(error);
    }
  }
}
