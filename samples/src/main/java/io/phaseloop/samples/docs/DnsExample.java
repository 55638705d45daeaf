package io.phaseloop.samples.docs;

import io.phaseloop.Loop;
import io.phaseloop.WorkerPool;
import io.phaseloop.dns.Dns;
import io.phaseloop.dns.DnsResolver;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HexFormat;

/** Looks up a host, and asks a DNS server, here one on loopback, for mail servers. */
public final class DnsExample {
  private static final int HEADER_BYTES = 12;

  private DnsExample() {}

  public static void main(String[] args) throws IOException {
    try (DatagramSocket socket = new DatagramSocket(0, InetAddress.getLoopbackAddress())) {
      WorkerPool.shared().blocking().execute(() -> answerOnce(socket));
      String server = "127.0.0.1:" + socket.getLocalPort();

      DnsResolver resolver = DnsResolver.of(server).timeout(Duration.ofSeconds(5));
      Loop.run(
          loop -> {
            Dns.lookup("localhost").thenAccept(System.out::println);
            resolver.resolveMx("example.test").thenAccept(System.out::println);
          });
    }
  }

  private static void answerOnce(DatagramSocket socket) {
    try {
      DatagramPacket packet = new DatagramPacket(new byte[512], 512);
      socket.receive(packet);
      HexFormat hex = HexFormat.of();
      int questionBytes = "example.test".length() + 6;
      ByteBuffer reply = ByteBuffer.wrap(packet.getData()).position(2);
      reply.put(hex.parseHex("81800001000100000000")).position(HEADER_BYTES + questionBytes);
      reply.put(hex.parseHex("c00c000f00010000003c0009" + "000a046d61696cc00c"));
      packet.setLength(reply.position());
      socket.send(packet);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
