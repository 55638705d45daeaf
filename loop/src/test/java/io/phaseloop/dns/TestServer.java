package io.phaseloop.dns;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.ThrowingRunnable;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;

/** A DNS server on loopback, for UDP and TCP, that writes its answers byte by byte. */
final class TestServer implements AutoCloseable {
  /** A compressed name that points at the question's. */
  static final byte[] ASKED = {(byte) 0xc0, 12};

  static final int TRUNCATED = 0x200;

  /** A question as it arrived. */
  record Question(String name, int type, boolean tcp) {}

  /** The flags hold the response code. */
  record Reply(int flags, List<byte[]> records) {}

  final List<Question> questions = new CopyOnWriteArrayList<>();
  final Set<Integer> clientPorts = ConcurrentHashMap.newKeySet();

  private final Function<Question, Reply> answers;
  private final DatagramSocket udp;
  private final ServerSocket tcp;
  private final List<Socket> connections = new CopyOnWriteArrayList<>();

  /** A null reply is silence. */
  TestServer(Function<Question, Reply> answers) throws IOException {
    this.answers = answers;
    ServerSocket listener = null;
    DatagramSocket datagrams = null;
    for (int tries = 0; datagrams == null; tries++) {
      listener = new ServerSocket(0, 8, InetAddress.getLoopbackAddress());
      try {
        datagrams = new DatagramSocket(listener.getLocalSocketAddress());
      } catch (IOException taken) {
        listener.close();
        assertThat(tries).isLessThan(10);
      }
    }
    tcp = listener;
    udp = datagrams;
    serve(this::serveDatagram);
    serve(this::serveConnection);
  }

  InetSocketAddress address() {
    return (InetSocketAddress) udp.getLocalSocketAddress();
  }

  DnsResolver resolver() {
    return DnsResolver.of(List.of(address()));
  }

  static Reply answer(byte[]... records) {
    return new Reply(0, List.of(records));
  }

  static Reply code(int flags) {
    return new Reply(flags, List.of());
  }

  static byte[] record(byte[] owner, int type, byte[]... parts) {
    byte[] data = join(parts);
    return join(owner, shorts(type, 1, 0, 60, data.length), data);
  }

  static byte[] name(String name) {
    return join(texts(name.split("\\.", -1)), new byte[1]);
  }

  static byte[] texts(String... pieces) {
    return join(
        Arrays.stream(pieces)
            .map(piece -> ((char) piece.length() + piece).getBytes(ISO_8859_1))
            .toArray(byte[][]::new));
  }

  static byte[] shorts(int... values) {
    ByteBuffer bytes = ByteBuffer.allocate(2 * values.length);
    Arrays.stream(values).forEach(value -> bytes.putShort((short) value));
    return bytes.array();
  }

  @Override
  public void close() throws IOException {
    udp.close();
    tcp.close();
    for (Socket connection : connections) {
      connection.close();
    }
  }

  private static byte[] join(byte[]... parts) {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    Arrays.stream(parts).forEach(all::writeBytes);
    return all.toByteArray();
  }

  private static void serve(ThrowingRunnable step) {
    Thread thread =
        new Thread(
            () -> {
              try {
                while (true) {
                  step.run();
                }
              } catch (Exception closed) {
                // The test is over, or fails for want of an answer.
              }
            });
    thread.setDaemon(true);
    thread.start();
  }

  private void serveDatagram() throws IOException {
    DatagramPacket packet = new DatagramPacket(new byte[512], 512);
    udp.receive(packet);
    clientPorts.add(packet.getPort());
    byte[] response = respond(packet.getData(), false);
    if (response != null) {
      udp.send(new DatagramPacket(response, response.length, packet.getSocketAddress()));
    }
  }

  private void serveConnection() throws IOException {
    Socket connection = tcp.accept();
    connections.add(connection);
    DataInputStream in = new DataInputStream(connection.getInputStream());
    byte[] response = respond(in.readNBytes(in.readUnsignedShort()), true);
    if (response != null) {
      connection.getOutputStream().write(join(shorts(response.length), response));
    }
  }

  private byte[] respond(byte[] query, boolean overTcp) {
    ByteBuffer in = ByteBuffer.wrap(query).position(12);
    StringJoiner name = new StringJoiner(".");
    for (int length; (length = in.get()) != 0; in.position(in.position() + length)) {
      name.add(new String(query, in.position(), length, ISO_8859_1));
    }
    Question question = new Question(name.toString(), in.getShort(), overTcp);
    questions.add(question);
    Reply reply = answers.apply(question);
    return reply == null
        ? null
        : join(
            shorts(in.getShort(0), 0x8180 | reply.flags(), 1, reply.records().size(), 0, 0),
            Arrays.copyOfRange(query, 12, in.position() + 2),
            join(reply.records().toArray(byte[][]::new)));
  }
}
