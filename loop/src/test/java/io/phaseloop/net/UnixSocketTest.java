package io.phaseloop.net;

import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Phase;
import io.phaseloop.Promise;
import io.phaseloop.Transport;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class UnixSocketTest extends NetFixture {
  @TempDir Path directory;

  @OnEachTransport
  void echoesAllOfARequestThatEndsBeforeItsReply(Transport transport) {
    byte[] request = random(4 * MIB);
    UnixDomainSocketAddress address = address("echo");
    byte[] reply =
        run(
            transport,
            loop -> {
              Server server =
                  Net.createServer(
                      HALF_OPEN,
                      socket -> {
                        assertThat(socket.localAddress()).isEqualTo(address);
                        return socket
                            .toList()
                            .thenAccept(chunks -> socket.end(ByteBuffer.wrap(join(chunks))));
                      });
              return server
                  .listen(address)
                  .thenCompose(bound -> exchange(bound, request))
                  .finallyCompose(server::close);
            });

    assertSameBytes(reply, request);
    assertThat(address.getPath()).doesNotExist();
  }

  @OnEachTransport
  void slowClientGetsAllThatAClosedServerSent(Transport transport) throws IOException {
    byte[] sent = random(4 * KIB);
    UnixDomainSocketAddress address = address("with space");
    try (ServerSocketChannel listener =
        ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(address)) {
      List<ByteBuffer> received =
          run(
              transport,
              loop -> {
                Socket socket =
                    Net.connect(
                        address,
                        SocketOptions.defaults().highWaterMark(1).keepAlive(Duration.ofMinutes(1)));
                observe(socket)
                    .onConnect(() -> assertThat(loop.phase()).isIn(Phase.PENDING, Phase.POLL));
                return socket
                    .connected()
                    .thenCompose(
                        none -> {
                          assertThat(socket.remoteAddress()).isEqualTo(address);
                          try (SocketChannel theirs = listener.accept()) {
                            theirs.write(ByteBuffer.wrap(sent));
                          }
                          return turns(20);
                        })
                    .thenCompose(none -> socket.toList());
              });

      assertSameBytes(join(received), sent);
    }
    assertThat(events).containsExactly("connect", "end", "finish", "close");
  }

  @OnEachTransport
  void pathInUseIsRefusedAndLeftAlone(Transport transport) throws IOException {
    UnixDomainSocketAddress address = address("taken");
    Files.writeString(address.getPath(), "precious");

    Throwable error = run(transport, loop -> failureOf(Net.createServer().listen(address)));

    assertThat(code(error)).isEqualTo("EADDRINUSE");
    assertThat(error).hasMessageContaining(address.getPath().toString());
    assertThat(address.getPath()).hasContent("precious");
  }

  @OnEachTransport
  @EnabledOnOs({OS.LINUX, OS.MAC})
  void missingAndOverlongPathsHaveTheirCodes(Transport transport) {
    UnixDomainSocketAddress overlong = address("x".repeat(200));
    List<Throwable> errors =
        run(
            transport,
            loop ->
                Promise.all(
                    List.of(
                        failureOf(Net.connect(address("missing")).connected()),
                        failureOf(Net.createServer().listen(address("missing/inside"))),
                        failureOf(Net.connect(overlong).connected()),
                        failureOf(Net.createServer().listen(overlong)))));

    assertThat(errors)
        .extracting(NetFixture::code)
        .as("%s", errors)
        .containsExactly("ENOENT", "ENOENT", "ENAMETOOLONG", "ENAMETOOLONG");
    assertThat(directory).isEmptyDirectory();
  }

  private UnixDomainSocketAddress address(String name) {
    return UnixDomainSocketAddress.of(directory.resolve(name));
  }
}
