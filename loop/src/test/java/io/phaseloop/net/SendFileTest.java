package io.phaseloop.net;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.SPARSE;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.Transport;
import io.phaseloop.fs.FileReadStream;
import io.phaseloop.fs.Fs;
import io.phaseloop.fs.ReadOptions;
import io.phaseloop.stream.AtEnd;
import io.phaseloop.testing.VirtualClock;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class SendFileTest extends TlsFixture {
  private static final byte[] CONTENT = random(FLOOD);

  private Path path;

  static List<Transport> copyFreeTransports() {
    return transports().stream().filter(each -> each != Transport.IO_URING).toList();
  }

  @BeforeEach
  void writeFile(@TempDir Path folder) throws IOException {
    path = Files.write(folder.resolve("file"), CONTENT);
  }

  @OnEachTransport
  void rangeLeavesWithNoCopyBetweenOtherWrites(Transport transport) {
    byte[] range = Arrays.copyOfRange(CONTENT, 7, 5 * MIB);
    runPair(
        transport,
        pair -> {
          Socket socket = pair.ours();
          List<Integer> copied = Wiretap.on(socket);
          socket.write("<");
          FileReadStream file =
              Fs.createReadStream(path, ReadOptions.defaults().start(7).end(5 * MIB - 1));
          Promise<Void> sent =
              file.pipeTo(socket, AtEnd.KEEP_SINK_OPEN).thenRun(() -> socket.end(">"));
          return offLoop(
                  () -> {
                    assertThat(receive(pair.theirs(), 1)).isEqualTo("<");
                    assertSameBytes(pair.theirs().getInputStream().readNBytes(range.length), range);
                    assertThat(receiveAll(pair.theirs())).isEqualTo(">");
                  })
              .thenCompose(none -> sent)
              .thenRun(
                  () -> {
                    assertThat(copied.equals(List.of(1, 1)))
                        .isEqualTo(transport != Transport.IO_URING);
                    assertThat(file.bytesRead()).isEqualTo(range.length);
                    assertThat(socket.bytesWritten()).isEqualTo(range.length + 2);
                  });
        });
  }

  @OnEachTransport
  @DisabledOnOs(value = OS.MAC, disabledReason = "It may fill the hole")
  void rangePastFourGigabytesIsRight(Transport transport) throws IOException {
    Path sparse = path.resolveSibling("sparse");
    try (FileChannel channel = FileChannel.open(sparse, CREATE_NEW, WRITE, SPARSE)) {
      channel.write(ByteBuffer.wrap(CONTENT, 0, 100 * KIB), 5L << 30);
    }
    runPair(
        transport,
        pair -> {
          Fs.createReadStream(sparse, ReadOptions.defaults().start(5L << 30)).pipeTo(pair.ours());
          return expect(pair, Arrays.copyOf(CONTENT, 100 * KIB));
        });
  }

  @OnEachTransport
  void underTlsItIsCopied(Transport transport) {
    runTlsPair(
        transport,
        "TLSv1.3",
        pair -> {
          Fs.createReadStream(path, ReadOptions.defaults().end(MIB - 1)).pipeTo(pair.ours());
          return expect(pair, Arrays.copyOf(CONTENT, MIB));
        });
  }

  @OnEachTransport
  void whatIsAppendedMeanwhileIsSentToo(Transport transport) {
    runPair(
        transport,
        pair -> {
          Fs.createReadStream(path).pipeTo(pair.ours());
          return begun(pair)
              .thenRun(() -> Files.write(path, new byte[3], APPEND))
              .thenCompose(none -> expect(pair, Arrays.copyOf(CONTENT, FLOOD + 3)));
        });
  }

  @ParameterizedTest
  @MethodSource("copyFreeTransports")
  @DisabledOnOs(value = OS.WINDOWS, disabledReason = "A file that is being sent cannot be cut")
  void fileThatShrinksFailsOnceAndClosesBoth(Transport transport) {
    runPair(
        transport,
        pair -> {
          Promise<Void> over = pipeObserved(pair);
          return begun(pair)
              .thenRun(() -> Files.write(path, new byte[1]))
              .thenCompose(none -> offLoop(() -> pair.theirs().getInputStream().readAllBytes()))
              .thenCompose(none -> over);
        });

    assertThat(events).containsExactlyInAnyOrder("error EIO", "close", "file close", "pipe EIO");
  }

  @OnEachTransport
  void peerThatLeavesFailsItOnceAndClosesBoth(Transport transport) {
    runPair(
        transport,
        pair -> {
          Promise<Void> over = pipeObserved(pair);
          return begun(pair).thenRun(() -> reset(pair.theirs())).thenCompose(none -> over);
        });

    assertThat(events)
        .filteredOn(event -> !event.equals("drain"))
        .map(event -> event.replace("EPIPE", "ECONNRESET"))
        .containsExactlyInAnyOrder("error ECONNRESET", "close", "file close", "pipe ECONNRESET");
  }

  @OnEachTransport
  void afterUnpipingTheStreamGoesOnWhereTheSocketStopped(Transport transport) {
    List<ByteBuffer> rest = new ArrayList<>();
    runPair(
        transport,
        pair -> {
          FileReadStream file = Fs.createReadStream(path);
          file.pipeTo(pair.ours());
          return begun(pair)
              .thenCompose(
                  none -> {
                    file.unpipe();
                    file.onData(rest::add);
                    return file.finished();
                  })
              .thenCompose(
                  none -> {
                    pair.ours().end(ByteBuffer.wrap(join(rest)));
                    return expect(pair, CONTENT);
                  });
        });

    assertThat(rest).isNotEmpty();
  }

  @OnEachTransport
  void listenerThatJoinsLateGetsTheRest(Transport transport) {
    long[] seen = {0};
    runPair(
        transport,
        pair -> {
          FileReadStream file = Fs.createReadStream(path);
          file.pipeTo(pair.ours());
          return begun(pair)
              .thenRun(() -> file.onData(chunk -> seen[0] += chunk.remaining()))
              .thenCompose(none -> expect(pair, CONTENT));
        });

    assertThat(seen[0]).isPositive().isLessThan(FLOOD);
  }

  @OnEachTransport
  void destroyingTheFileLeavesASocketThatIsKeptOpenUsable(Transport transport) {
    runPair(
        transport,
        pair -> {
          FileReadStream file = Fs.createReadStream(path);
          Promise<Throwable> failure = failureOf(file.pipeTo(pair.ours(), AtEnd.KEEP_SINK_OPEN));
          return begun(pair)
              .thenRun(file::destroy)
              .thenCompose(none -> failure)
              .thenCompose(
                  error -> {
                    pair.ours().end(ByteBuffer.allocate(1));
                    return offLoop(
                        () -> {
                          byte[] got = pair.theirs().getInputStream().readAllBytes();
                          assertThat(got.length).isLessThan(FLOOD);
                          assertSameBytes(
                              got,
                              Arrays.copyOf(Arrays.copyOf(CONTENT, got.length - 1), got.length));
                        });
                  });
        });
  }

  @ParameterizedTest
  @MethodSource("copyFreeTransports")
  void progressHoldsOffTheIdleTimeoutAndAStallDoesNot(Transport transport) {
    VirtualClock clock = new VirtualClock();
    Loop.builder()
        .transport(transport)
        .clock(clock)
        .runAndGet(
            loop ->
                withPair(
                    SocketOptions.defaults(),
                    pair -> {
                      Socket socket = observe(pair.ours()).setTimeout(Duration.ofSeconds(10));
                      clock.advance(Duration.ofSeconds(9));
                      failureOf(Fs.createReadStream(path).pipeTo(socket));
                      return begun(pair)
                          .thenRun(() -> clock.advance(Duration.ofSeconds(9)))
                          .thenCompose(none -> turns(5))
                          .thenRun(() -> events.add("stalled"))
                          .thenRun(() -> clock.stepWith(loop, Duration.ofSeconds(1)))
                          .thenCompose(none -> once(socket::onTimeout))
                          .thenRun(socket::destroy);
                    }));

    assertThat(events).containsExactly("stalled", "timeout", "close");
  }

  private Promise<Void> pipeObserved(Pair pair) {
    FileReadStream file = Fs.createReadStream(path);
    file.onClose(() -> events.add("file close"));
    return failureOf(file.pipeTo(observe(pair.ours())))
        .thenAccept(error -> events.add("pipe " + code(error)));
  }

  /** The peer is not reading, so the rest of the file waits. */
  private static Promise<Void> begun(Pair pair) {
    return until(() -> pair.ours().bytesWritten() > 0).thenCompose(none -> turns(10));
  }

  private static Promise<Void> expect(Pair pair, byte[] bytes) {
    return offLoop(() -> assertSameBytes(pair.theirs().getInputStream().readAllBytes(), bytes));
  }
}
