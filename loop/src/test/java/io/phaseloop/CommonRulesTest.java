package io.phaseloop;

import static java.nio.charset.CodingErrorAction.REPLACE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ZERO;
import static java.time.Duration.ofDays;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.phaseloop.crypto.Crypto;
import io.phaseloop.dns.DnsResolver;
import io.phaseloop.fs.Fs;
import io.phaseloop.net.Net;
import io.phaseloop.net.Socket;
import io.phaseloop.net.SocketOptions;
import io.phaseloop.process.Command;
import io.phaseloop.stream.Publishers;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.SubmissionPublisher;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a signal and a timeout of zero do, in the calls whose own tests do not show it. */
class CommonRulesTest {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  @TempDir Path folder;

  private static Promise<String> outcomeOf(Promise<?> call) {
    return call.then(value -> "done").catchError(AbortException.class, AbortException::code);
  }

  @Test
  void signalThatHasAbortedRejectsTheCallAndChangesNothing() throws IOException {
    Path tree = Files.createDirectory(folder.resolve("tree"));
    Path file = Files.writeString(tree.resolve("file"), "text");
    Path other = Files.writeString(folder.resolve("other"), "kept");
    Path copy = folder.resolve("copy");
    AbortController aborted = new AbortController();
    aborted.abort();
    try (ServerSocket peer = new ServerSocket(0, 1, LOOPBACK)) {
      Map<String, Function<AbortSignal, Promise<?>>> calls =
          Map.of(
              "immediate", signal -> Loop.current().immediate(signal),
              "readText", signal -> Fs.readText(file, signal),
              "readText, with a charset", signal -> Fs.readText(file, UTF_8, signal),
              "readText, replacing", signal -> Fs.readText(file, UTF_8, REPLACE, signal),
              "copyFile", signal -> Fs.copyFile(file, other, signal),
              "copyTree", signal -> Fs.copyTree(tree, copy, signal),
              "removeTree", signal -> Fs.removeTree(tree, signal),
              "pbkdf2", signal -> Crypto.pbkdf2(new byte[1], new byte[1], 1, 1, "sha256", signal),
              "connect", signal -> connect(peer, signal).connected());
      calls.forEach(
          (name, call) ->
              assertThat(Loop.<String>runAndGet(loop -> outcomeOf(call.apply(aborted.signal()))))
                  .as(name)
                  .isEqualTo("ABORT_ERR"));
      assertThat(file).exists();
      assertThat(other).hasContent("kept");
      assertThat(copy).doesNotExist();

      AbortSignal never = new AbortController().signal();
      for (String name : List.of("immediate", "readText", "copyFile", "copyTree", "removeTree")) {
        assertThat(Loop.<String>runAndGet(loop -> outcomeOf(calls.get(name).apply(never))))
            .as(name)
            .isEqualTo("done");
      }
      assertThat(List.of(other, copy.resolve("file")))
          .allSatisfy(p -> assertThat(p).hasContent("text"));
      assertThat(tree).doesNotExist();
    }
  }

  @Test
  void signalStopsACallThatWouldNotEnd() throws IOException {
    try (ServerSocket peer = new ServerSocket(0, 1, LOOPBACK);
        SubmissionPublisher<String> silent = new SubmissionPublisher<>()) {
      byte[] bytes = new byte[1];
      Map<String, Function<AbortSignal, Promise<?>>> calls =
          Map.of(
              "pbkdf2",
              signal -> Crypto.pbkdf2(bytes, bytes, Integer.MAX_VALUE, 64, "sha256", signal),
              "flowToPromise",
              signal -> Publishers.flowToPromise(silent, signal),
              "a socket",
              signal -> connect(peer, signal).toList());
      calls.forEach(
          (name, call) ->
              assertThat(
                      Loop.<String>runAndGet(
                          loop ->
                              outcomeOf(call.apply(AbortSignal.timeout(Duration.ofMillis(50))))))
                  .as(name)
                  .isEqualTo("ABORT_ERR"));
    }
  }

  private static Socket connect(ServerSocket peer, AbortSignal signal) {
    return Net.connect(peer.getLocalSocketAddress(), SocketOptions.defaults().signal(signal));
  }

  @Test
  void abortBeforeTheCheckPhaseRejectsAnImmediate() {
    AbortController controller = new AbortController();
    String outcome =
        Loop.runAndGet(
            loop -> {
              loop.nextTick(controller::abort);
              return outcomeOf(loop.immediate(controller.signal()));
            });
    assertThat(outcome).isEqualTo("ABORT_ERR");
  }

  @Test
  void zeroTakesACommandsLimitAway() {
    Command command = Command.of("sleep", "0.05").timeout(Duration.ofMillis(1)).timeout(ZERO);
    assertThat(Loop.<String>runAndGet(loop -> outcomeOf(command.run()))).isEqualTo("done");
  }

  @Test
  void queryWithNoLimitWaitsForItsSignal() throws IOException {
    try (DatagramSocket silent = new DatagramSocket(0, LOOPBACK);
        TestLoop test = TestLoop.create().patience(ZERO)) {
      AbortController controller = new AbortController();
      Promise<?> query =
          DnsResolver.of(List.of(new InetSocketAddress(LOOPBACK, silent.getLocalPort())))
              .timeout(ZERO)
              .tries(1)
              .signal(controller.signal())
              .resolve4("example.test");
      test.loop().setTimeout(controller::abort, ofDays(1));
      assertThatThrownBy(() -> test.await(query)).isInstanceOf(AbortException.class);
    }
  }

  @Test
  void threadWithNoIdleLimitWaitsForTheNextJob() {
    Lane lane = WorkerPool.builder().name("lasting").idleTimeout(ZERO).build().cpu();
    Thread thread = CompletableFuture.supplyAsync(Thread::currentThread, lane).join();
    while (thread.isAlive() && thread.getState() != Thread.State.TIMED_WAITING) {
      Thread.onSpinWait();
    }
    assertThat(thread.isAlive()).isTrue();
  }
}
