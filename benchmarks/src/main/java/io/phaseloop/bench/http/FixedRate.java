package io.phaseloop.bench.http;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;

/**
 * Requests at a fixed rate, which wrk cannot make. A request's latency counts from when it was due,
 * so a slow server cannot hide the requests that it held up. Replies must end with a full stop.
 */
final class FixedRate {
  private static final int CONNECTIONS = 8;

  private final List<FutureTask<long[]>> connections = new ArrayList<>();

  FixedRate(Server server, String path, int perSecond, int seconds) {
    long gapNanos = 1_000_000_000L / perSecond;
    long startNanos = System.nanoTime() + 20_000_000;
    for (int i = 0; i < CONNECTIONS; i++) {
      long firstNanos = startNanos + i * gapNanos;
      int count = perSecond * seconds / CONNECTIONS;
      FutureTask<long[]> connection =
          new FutureTask<>(() -> send(server, path, firstNanos, CONNECTIONS * gapNanos, count));
      connections.add(connection);
      new Thread(connection).start();
    }
  }

  /** Waits for the end, and returns the latencies in nanoseconds, sorted. */
  long[] latencies() throws InterruptedException, ExecutionException {
    List<long[]> all = new ArrayList<>();
    for (FutureTask<long[]> connection : connections) {
      all.add(connection.get());
    }
    return all.stream().flatMapToLong(Arrays::stream).sorted().toArray();
  }

  private static long[] send(Server server, String path, long firstNanos, long gapNanos, int count)
      throws IOException {
    byte[] request = ("GET " + path + " HTTP/1.1\r\nHost: localhost\r\n\r\n").getBytes(US_ASCII);
    byte[] reply = new byte[4096];
    long[] latencies = new long[count];
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), server.port())) {
      socket.setTcpNoDelay(true);
      socket.setSoTimeout(10_000);
      for (int i = 0; i < count; i++) {
        long dueNanos = firstNanos + i * gapNanos;
        for (long left; (left = dueNanos - System.nanoTime()) > 0; ) {
          LockSupport.parkNanos(left);
        }
        socket.getOutputStream().write(request);
        int read;
        do {
          if ((read = socket.getInputStream().read(reply)) < 0) {
            throw new EOFException("The server closed the connection");
          }
        } while (reply[read - 1] != '.');
        latencies[i] = System.nanoTime() - dueNanos;
      }
    }
    return latencies;
  }
}
