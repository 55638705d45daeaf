package io.phaseloop.services;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import org.springframework.util.FileSystemUtils;

/** A real server on a loopback port. While it is down we hold the port, which then refuses. */
final class Server implements AutoCloseable {
  private final String kind;
  private final Path directory = Files.createTempDirectory("phaseloop-server");
  private final int port;
  private Socket reservation;

  /** It is down until {@link #start}. */
  Server(String kind) throws IOException {
    this.kind = kind;
    Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwx--x--x"));
    reservation = reserve(0);
    port = reservation.getLocalPort();
  }

  int port() {
    return port;
  }

  Server start(String... options) throws Exception {
    if (reservation != null) {
      reservation.close();
      reservation = null;
      List<String> arguments = new ArrayList<>(List.of("start", kind, "" + directory, "" + port));
      arguments.addAll(List.of(options));
      script(arguments);
    }
    return this;
  }

  void stop() throws Exception {
    if (reservation == null) {
      script(List.of("stop", directory.toString()));
      reservation = reserve(port);
    }
  }

  @Override
  public void close() throws IOException {
    try {
      script(List.of("stop", directory.toString()));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    if (reservation != null) {
      reservation.close();
    }
    FileSystemUtils.deleteRecursively(directory);
  }

  private static Socket reserve(int port) throws IOException {
    Socket socket = new Socket();
    socket.setReuseAddress(true);
    socket.bind(new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), port));
    return socket;
  }

  private static void script(List<String> arguments) throws IOException, InterruptedException {
    ProcessBuilder builder = new ProcessBuilder("../servers").redirectErrorStream(true);
    builder.command().addAll(arguments);
    Process process = builder.start();
    String printed = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(printed).isZero();
  }
}
