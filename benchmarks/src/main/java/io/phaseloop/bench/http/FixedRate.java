package io.phaseloop.bench.http;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import java.util.function.DoubleSupplier;
import java.util.stream.IntStream;

/**
 * Requests at a fixed rate, which wrk cannot make, over 64 connections in turn. A request's latency
 * counts from when it was due, so a slow server cannot hide the requests that it held up. Any reply
 * but {@link Backend#BODY} is an error.
 */
final class FixedRate {
  /** Time for the connections to open. */
  private static final long LEAD_NANOS = 50_000_000;

  private final List<FutureTask<long[]>> connections = new ArrayList<>();

  /** The gaps between requests are in units of their mean. */
  private FixedRate(Server server, String path, int perSecond, int seconds, DoubleSupplier gaps) {
    long[] dueNanos = new long[perSecond * seconds];
    long nanos = System.nanoTime() + LEAD_NANOS;
    for (int i = 0; i < dueNanos.length; i++) {
      dueNanos[i] = nanos;
      nanos += (long) (gaps.getAsDouble() * 1e9 / perSecond);
    }
    for (int first = 0; first < Math.min(Wrk.CONNECTIONS, dueNanos.length); first++) {
      long[] own =
          IntStream.iterate(first, i -> i < dueNanos.length, i -> i + Wrk.CONNECTIONS)
              .mapToLong(i -> dueNanos[i])
              .toArray();
      FutureTask<long[]> connection = new FutureTask<>(() -> send(server, path, own));
      connections.add(connection);
      new Thread(connection).start();
    }
  }

  static FixedRate evenly(Server server, String path, int perSecond, int seconds) {
    return new FixedRate(server, path, perSecond, seconds, () -> 1);
  }

  /** As independent users arrive, and alike in every run. */
  static FixedRate atRandom(Server server, String path, int perSecond, int seconds) {
    return new FixedRate(server, path, perSecond, seconds, new Random(1)::nextExponential);
  }

  /** Waits for the end. */
  Replies replies() throws InterruptedException, ExecutionException {
    List<long[]> all = new ArrayList<>();
    for (FutureTask<long[]> connection : connections) {
      all.add(connection.get());
    }
    return Replies.of(all.stream().flatMapToLong(Arrays::stream));
  }

  private static long[] send(Server server, String path, long[] dueNanos) throws IOException {
    byte[] request = ("GET " + path + " HTTP/1.1\r\nHost: localhost\r\n\r\n").getBytes(US_ASCII);
    byte[] buffer = new byte[4096];
    long[] latencies = new long[dueNanos.length];
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), server.port())) {
      socket.setTcpNoDelay(true);
      socket.setSoTimeout(30_000);
      for (int i = 0; i < dueNanos.length; i++) {
        for (long left; (left = dueNanos[i] - System.nanoTime()) > 0; ) {
          LockSupport.parkNanos(left);
        }
        socket.getOutputStream().write(request);
        readReply(socket, buffer);
        latencies[i] = System.nanoTime() - dueNanos[i];
      }
    }
    return latencies;
  }

  private static void readReply(Socket socket, byte[] buffer) throws IOException {
    String reply = "";
    int headEnd;
    do {
      int read = socket.getInputStream().read(buffer);
      if (read < 0) {
        throw new EOFException("The server closed the connection");
      }
      reply = reply.concat(new String(buffer, 0, read, US_ASCII));
      headEnd = reply.indexOf("\r\n\r\n");
    } while (headEnd < 0
        || (reply.startsWith("HTTP/1.1 200")
            && reply.length() < headEnd + 4 + Backend.BODY.length()));
    if (!reply.startsWith("HTTP/1.1 200") || !reply.endsWith("\r\n\r\n" + Backend.BODY)) {
      throw new IOException("A wrong reply: " + reply);
    }
  }
}
