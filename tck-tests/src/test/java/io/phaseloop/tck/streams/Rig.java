package io.phaseloop.tck.streams;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.ThrowingFunction;
import io.phaseloop.ThrowingSupplier;
import io.phaseloop.net.Net;
import io.phaseloop.net.Server;
import io.phaseloop.net.Socket;
import io.phaseloop.net.SocketOptions;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.UUID;
import org.reactivestreams.tck.TestEnvironment;

/** What one subject runs on: a loop of its own for each rule, and a folder. */
final class Rig {
  /** Only a failing rule waits this long. */
  private static final long SIGNAL_MILLIS = 20_000;

  /** Every check for silence waits this long. */
  private static final long SILENCE_MILLIS = 25;

  /** How long rule 3.9 waits before it looks for its error. */
  private static final long ERROR_MILLIS = 100;

  /** How long a cancel may take to let go of its subscriber: rule 3.13. */
  static final long RELEASE_MILLIS = 300;

  final TestEnvironment env = new TestEnvironment(SIGNAL_MILLIS, SILENCE_MILLIS, ERROR_MILLIS);
  private final Path folder;
  private volatile Loop loop;

  Rig(Path folder) {
    this.folder = folder;
  }

  /** An error that reaches the loop unhandled fails the rule. */
  void start() {
    env.clearAsyncErrors();
    loop = Loop.builder().daemon(true).errorHandler(env::flop).start("tck");
  }

  /**
   * Throws what the rule has noted and not thrown: the TCK lets some rules pass with such notes.
   */
  void verify() {
    env.verifyNoAsyncErrorsNoDelay();
  }

  /** Closes the streams, files and sockets that the rule has left open. */
  void stop() {
    loop.close();
  }

  Loop loop() {
    return loop;
  }

  /** Makes something on the loop, and waits for it. */
  <T> T make(ThrowingSupplier<T> factory) {
    return await(() -> Promise.resolve(factory.get()));
  }

  /** A path at which there is no file yet. */
  Path newPath() {
    return folder.resolve(UUID.randomUUID().toString());
  }

  /** Starts a server on loopback. Rules cut its connections short, which is no error. */
  InetSocketAddress serve(ThrowingFunction<Socket, Promise<?>> handler) {
    return await(
        () -> {
          Server server = Net.createServer(SocketOptions.defaults().allowHalfOpen(true), handler);
          server.onConnectionError((socket, error) -> {});
          return server.listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        });
  }

  private <T> T await(ThrowingSupplier<Promise<T>> work) {
    return loop.call(work).orTimeout(SIGNAL_MILLIS, MILLISECONDS).join();
  }
}
