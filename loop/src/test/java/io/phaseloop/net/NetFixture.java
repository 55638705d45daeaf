package io.phaseloop.net;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufUtil;
import io.netty.util.ResourceLeakDetector;
import io.phaseloop.CodedError;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.Resolvers;
import io.phaseloop.ThrowingConsumer;
import io.phaseloop.ThrowingFunction;
import io.phaseloop.ThrowingRunnable;
import io.phaseloop.Transport;
import io.phaseloop.WorkerPool;
import io.phaseloop.stream.Callback;
import io.phaseloop.testing.Loopback;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;

/** Runs our sockets against the JDK's. A leaked buffer or an unexpected warning fails the test. */
public abstract class NetFixture {
  static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
  protected static final InetSocketAddress ANY_PORT = new InetSocketAddress(LOOPBACK, 0);
  static final SocketOptions HALF_OPEN = SocketOptions.defaults().allowHalfOpen(true);
  protected static final int KIB = 1024;
  protected static final int MIB = 1024 * KIB;

  /** More than the kernel buffers between two sockets. */
  protected static final int FLOOD = 24 * MIB;

  private static final List<String> leaks = new CopyOnWriteArrayList<>();
  private static ResourceLeakDetector.Level usualLevel;

  final List<String> events = new ArrayList<>();
  protected final List<LogRecord> warnings = new CopyOnWriteArrayList<>();

  private final Handler warningHandler =
      new Handler() {
        @Override
        public void publish(LogRecord record) {
          if (record.getLevel().intValue() >= Level.WARNING.intValue()) {
            warnings.add(record);
          }
        }

        @Override
        public void flush() {}

        @Override
        public void close() {}
      };

  static List<Transport> transports() {
    return Loopback.transports();
  }

  @BeforeAll
  static void watchForLeaks() {
    usualLevel = ResourceLeakDetector.getLevel();
    ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.PARANOID);
    ByteBufUtil.setLeakListener((type, records) -> leaks.add(records));
  }

  @AfterAll
  static void checkForLeaks() {
    // The detector reports what has been collected when it next tracks a buffer.
    for (int round = 0; round < 3; round++) {
      System.gc();
      ByteBufAllocator.DEFAULT.directBuffer(1).release();
    }
    ResourceLeakDetector.setLevel(usualLevel);
    assertThat(leaks).isEmpty();
  }

  @BeforeEach
  void watchForWarnings() {
    Logger.getLogger("").addHandler(warningHandler);
  }

  @AfterEach
  void checkForWarnings() {
    Logger.getLogger("").removeHandler(warningHandler);
    assertThat(warnings).extracting(LogRecord::getMessage).isEmpty();
  }

  /** Runs a loop until it has nothing left to do, by when the promise must be fulfilled. */
  protected static <T> T run(Transport transport, ThrowingFunction<Loop, Promise<T>> main) {
    return Loop.builder().transport(transport).runAndGet(main);
  }

  /** Runs a server for as long as a JDK client talks to it, and its connections stay open. */
  static Promise<Void> withClient(Server server, ThrowingConsumer<java.net.Socket> client) {
    return serving(
        server,
        address ->
            offLoop(
                () -> {
                  try (java.net.Socket socket = dial(address)) {
                    client.accept(socket);
                  }
                }));
  }

  /** Listens until the work has settled, and then waits for the server to close. */
  static <T> Promise<T> serving(
      Server server, ThrowingFunction<InetSocketAddress, Promise<T>> work) {
    return server.listen(ANY_PORT).thenCompose(work).finallyCompose(server::close);
  }

  /** Runs a loop for one JDK client of a server with this connection listener. */
  static void runClient(
      Transport transport,
      SocketOptions options,
      ThrowingConsumer<Socket> listener,
      ThrowingConsumer<java.net.Socket> client) {
    run(
        transport,
        loop -> {
          Server server = Net.createServer(options);
          server.onConnection(listener);
          return withClient(server, client);
        });
  }

  /** Our client and the JDK's server side of one connection. */
  record Pair(Socket ours, java.net.Socket theirs) {}

  /** Runs a scenario on a connected pair, and closes the JDK's side once its promise settles. */
  static Promise<Void> withPair(SocketOptions options, ThrowingFunction<Pair, Promise<?>> scenario)
      throws IOException {
    ServerSocket listener = jdkServer();
    return Net.connect(listener.getLocalSocketAddress(), options)
        .connected()
        .thenCompose(
            ours -> {
              java.net.Socket theirs = listener.accept();
              listener.close();
              return scenario
                  .apply(new Pair(ours, theirs))
                  .andFinally(theirs::close)
                  .thenRun(() -> {});
            });
  }

  /** Runs a loop for one scenario on a pair with the default options. */
  static void runPair(Transport transport, ThrowingFunction<Pair, Promise<?>> scenario) {
    runPair(transport, SocketOptions.defaults(), scenario);
  }

  static void runPair(
      Transport transport, SocketOptions options, ThrowingFunction<Pair, Promise<?>> scenario) {
    run(transport, loop -> withPair(options, scenario));
  }

  static ServerSocket jdkServer() throws IOException {
    return new ServerSocket(0, 1024, LOOPBACK);
  }

  static InetSocketAddress closedPort() throws IOException {
    try (ServerSocket listener = jdkServer()) {
      return (InetSocketAddress) listener.getLocalSocketAddress();
    }
  }

  protected static java.net.Socket dial(InetSocketAddress address) throws IOException {
    return new java.net.Socket(address.getAddress(), address.getPort());
  }

  /** Sends a request on one thread, ends, and reads the whole reply on another. */
  static Promise<byte[]> exchange(SocketAddress address, byte[] request) {
    return WorkerPool.current()
        .blocking()
        .submit(() -> SocketChannel.open(address))
        .thenCompose(
            channel -> {
              Promise<Void> sent =
                  offLoop(
                      () -> {
                        for (int at = 0; at < request.length; ) {
                          at +=
                              channel.write(
                                  ByteBuffer.wrap(request, at, Math.min(MIB, request.length - at)));
                        }
                        channel.shutdownOutput();
                      });
              return WorkerPool.current()
                  .blocking()
                  .submit(() -> readAll(channel))
                  .finallyCompose(() -> sent)
                  .andFinally(channel::close);
            });
  }

  private static byte[] readAll(SocketChannel channel) throws IOException {
    List<ByteBuffer> chunks = new ArrayList<>();
    for (ByteBuffer room = ByteBuffer.allocate(64 * KIB); channel.read(room.clear()) >= 0; ) {
      chunks.add(ByteBuffer.wrap(Arrays.copyOf(room.array(), room.position())));
    }
    return join(chunks);
  }

  protected static void reset(java.net.Socket socket) throws IOException {
    socket.setSoLinger(true, 0);
    socket.close();
  }

  protected static Promise<Void> offLoop(ThrowingRunnable work) {
    return WorkerPool.current().blocking().run(work);
  }

  /** Fulfilled at an event, such as {@code socket::onClose}. */
  static Promise<Void> once(Consumer<Runnable> event) {
    Resolvers<Void> happened = Promise.withResolvers();
    event.accept(() -> happened.resolve(null));
    return happened.promise();
  }

  /** Lets the loop poll this many times. */
  static Promise<Void> turns(int count) {
    Promise<Void> turned = Loop.current().immediate();
    return count == 1 ? turned : turned.thenCompose(none -> turns(count - 1));
  }

  static Promise<Void> until(BooleanSupplier condition) {
    return Promise.whileTrue(() -> !condition.getAsBoolean(), () -> Loop.current().immediate());
  }

  /** Records every event but data. */
  Socket observe(Socket socket) {
    socket.onConnect(() -> events.add("connect"));
    socket.onEnd(() -> events.add("end"));
    socket.onDrain(() -> events.add("drain"));
    socket.onFinish(() -> events.add("finish"));
    socket.onTimeout(() -> events.add("timeout"));
    socket.onError(error -> events.add("error " + code(error)));
    socket.onClose(() -> events.add("close"));
    return socket;
  }

  void observeData(Socket socket) {
    socket.onData(chunk -> events.add("data " + text(chunk)));
  }

  Callback callback() {
    return error -> events.add(error == null ? "cb" : "cb " + code(error));
  }

  protected static String code(Throwable error) {
    return error instanceof CodedError coded ? coded.code() : error.getMessage();
  }

  static Promise<Throwable> failureOf(Promise<?> promise) {
    return promise.<Throwable>then(value -> null).catchError(error -> error);
  }

  protected static byte[] random(int size) {
    byte[] bytes = new byte[size];
    new Random(size).nextBytes(bytes);
    return bytes;
  }

  static byte[] join(List<ByteBuffer> chunks) {
    ByteBuffer all = ByteBuffer.allocate(chunks.stream().mapToInt(ByteBuffer::remaining).sum());
    chunks.forEach(chunk -> all.put(chunk.duplicate()));
    return all.array();
  }

  protected static void assertSameBytes(byte[] actual, byte[] expected) {
    assertThat(Arrays.mismatch(actual, expected)).as("first difference").isEqualTo(-1);
  }

  protected static String text(ByteBuffer chunk) {
    return UTF_8.decode(chunk.duplicate()).toString();
  }

  static void send(java.net.Socket socket, String text) throws IOException {
    socket.getOutputStream().write(text.getBytes(UTF_8));
  }

  static String receive(java.net.Socket socket, int bytes) throws IOException {
    return new String(socket.getInputStream().readNBytes(bytes), UTF_8);
  }

  static String receiveAll(java.net.Socket socket) throws IOException {
    return new String(socket.getInputStream().readAllBytes(), UTF_8);
  }
}
