package io.phaseloop.samples.overload;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;

/**
 * Sends requests to a loopback port at random times, whether or not earlier ones have been
 * answered, as independent users do. Latency counts from when a request was due. One that finds
 * every connection busy is lost. Replies must have no body. One thread uses it.
 */
public final class OpenLoopClient implements AutoCloseable {
  private static final long SECOND_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final long PATIENCE_MILLIS = 30_000;
  private static final int STATUS_AT = "HTTP/1.1 ".length();
  private static final int EMPTY_LINE = '\r' << 24 | '\n' << 16 | '\r' << 8 | '\n';

  private final Selector selector = Selector.open();
  private final Deque<Connection> idle = new ArrayDeque<>();
  private final ByteBuffer received = ByteBuffer.allocateDirect(1024);
  private final Random random = new Random(1);

  /**
   * The replies that came while a run was measured.
   *
   * @param servedNanos the latency of each 200, sorted
   * @param shed the number of 503s
   */
  @SuppressWarnings("ArrayRecordComponent") // Nobody compares results.
  public record Result(long[] servedNanos, int shed, Duration measured) {
    /** The 200s a second that came within a second of their request. */
    public double goodPerSecond() {
      long good = Arrays.stream(servedNanos).filter(nanos -> nanos <= SECOND_NANOS).count();
      return (double) good * SECOND_NANOS / (double) measured.toNanos();
    }

    /** Not a number if nothing was served. */
    public double p99Millis() {
      int count = servedNanos.length;
      return count == 0 ? Double.NaN : (double) servedNanos[(int) (count * 0.99)] / 1e6;
    }

    public double shedShare() {
      return (double) shed / Math.max(shed + servedNanos.length, 1);
    }
  }

  private static final class Connection {
    final SocketChannel channel;
    long dueNanos;
    int bytes;
    int lastFourBytes;
    int statusClass;

    Connection(SocketChannel channel) {
      this.channel = channel;
    }
  }

  /**
   * Opens all of the connections, which requests then take in turn. Each asks for {@code /health}
   * first, to be sure that the server has accepted it.
   */
  public OpenLoopClient(int port, int connections) throws IOException {
    InetSocketAddress address = new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
    try {
      for (int i = 0; i < connections; i++) {
        Connection connection = new Connection(SocketChannel.open(address));
        connection.channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
        // A reset at the end leaves no port in TIME_WAIT.
        connection.channel.setOption(StandardSocketOptions.SO_LINGER, 0);
        connection
            .channel
            .configureBlocking(false)
            .register(selector, SelectionKey.OP_READ, connection);
        connection.channel.write(request("/health"));
      }
      while (idle.size() < connections) {
        if (selector.select(PATIENCE_MILLIS) == 0) {
          throw new IOException("The server does not answer");
        }
        for (SelectionKey key : selector.selectedKeys()) {
          Connection connection = (Connection) key.attachment();
          if (readReply(connection)) {
            idle.add(connection);
          }
        }
        selector.selectedKeys().clear();
      }
    } catch (IOException e) {
      close();
      throw e;
    }
  }

  /**
   * Offers a load for both times, and measures during the second. Requests may still be open when
   * it returns. At an infinite rate, each connection sends again as soon as it has its reply.
   */
  public Result offer(String path, double perSecond, Duration settling, Duration measured)
      throws IOException {
    ByteBuffer request = request(path);
    LongStream.Builder served = LongStream.builder();
    int shed = 0;
    long dueNanos = System.nanoTime();
    long startNanos = dueNanos + settling.toNanos();
    long endNanos = startNanos + measured.toNanos();
    for (long nowNanos = dueNanos; nowNanos - endNanos < 0; nowNanos = System.nanoTime()) {
      while (Double.isInfinite(perSecond) && !idle.isEmpty()) {
        send(request, nowNanos);
      }
      while (Double.isFinite(perSecond) && dueNanos - nowNanos <= 0) {
        send(request, dueNanos);
        dueNanos += (long) (-Math.log(1 - random.nextDouble()) * SECOND_NANOS / perSecond);
      }
      selector.select(Math.max(TimeUnit.NANOSECONDS.toMillis(dueNanos - nowNanos), 1));
      for (SelectionKey key : selector.selectedKeys()) {
        Connection connection = (Connection) key.attachment();
        if (readReply(connection)) {
          idle.add(connection);
          long atNanos = System.nanoTime();
          if (atNanos - startNanos < 0 || atNanos - endNanos >= 0) {
            continue;
          }
          switch (connection.statusClass) {
            case '2' -> served.add(atNanos - connection.dueNanos);
            case '5' -> shed++;
            default -> throw new IOException("A reply is neither a success nor a refusal");
          }
        }
      }
      selector.selectedKeys().clear();
    }
    return new Result(served.build().sorted().toArray(), shed, measured);
  }

  @Override
  public void close() throws IOException {
    for (SelectionKey key : selector.keys()) {
      key.channel().close();
    }
    selector.close();
  }

  private static ByteBuffer request(String path) {
    return US_ASCII.encode("GET " + path + " HTTP/1.1\r\nHost: localhost\r\n\r\n");
  }

  /** The connection's buffer is empty, so it takes the whole request. */
  private void send(ByteBuffer request, long dueNanos) throws IOException {
    Connection connection = idle.poll();
    if (connection != null) {
      connection.dueNanos = dueNanos;
      connection.bytes = 0;
      connection.channel.write(request.rewind());
    }
  }

  /** Returns whether the reply is complete. */
  private boolean readReply(Connection connection) throws IOException {
    int count = connection.channel.read(received.clear());
    if (count < 0) {
      throw new EOFException("The server closed a connection");
    }
    for (int i = 0; i < count; i++) {
      if (connection.bytes++ == STATUS_AT) {
        connection.statusClass = received.get(i);
      }
      connection.lastFourBytes = connection.lastFourBytes << 8 | (received.get(i) & 0xff);
    }
    return count > 0 && connection.lastFourBytes == EMPTY_LINE;
  }
}
