package io.phaseloop.net;

import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.Transport;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.SocketAddress;
import java.net.StandardSocketOptions;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Seeded conversations with a JDK peer. Each runs on every transport that loads, which under the
 * kqueue agent is all four, and must give the same bytes and the same ending on each.
 */
class SameOnEveryTransportTest extends NetFixture {
  private static final int SEEDS = Integer.getInteger("transport.seeds", 120);
  private static final int[] SIZES = {0, 1, 2047, 2048, 2049, 3000, 60_000, 65_536, 65_537, MIB};
  private static final int[] MARKS = {1, KIB, 16 * KIB, 64 * KIB};

  /** The kernel takes this much for a socket that does not read. */
  private static final int FITS_IN_KERNEL = 6 * KIB;

  /** The most that one read brings. */
  private static final int CHUNK = 64 * KIB;

  private enum Ending {
    CLOSE,
    /** The peer ends its side, and then reads our reply. */
    HALF_CLOSE,
    /** We end our side first, and the peer closes. */
    OURS_FIRST,
    /** The peer resets once we have consumed all. */
    RESET_AFTER_READING,
    /** The peer resets while we are paused, with our buffer full and the rest in the kernel. */
    RESET_WHILE_PAUSED
  }

  /**
   * @param pauseEvery after how many chunks the consumer pauses, on average, or 0 for never
   * @param startsLate whether the consumer first lets the peer get as far as it can
   */
  private record Script(
      int seed,
      Ending ending,
      int size,
      int piece,
      int mark,
      int pauseEvery,
      boolean startsLate,
      boolean unix,
      int replySize) {}

  @TempDir Path directory;

  static Stream<Script> scripts() {
    return IntStream.range(0, SEEDS).mapToObj(SameOnEveryTransportTest::script);
  }

  private static Script script(int seed) {
    Random random = new Random(seed * 7919L);
    Ending ending = Ending.values()[seed % Ending.values().length];
    int size = random.nextBoolean() ? SIZES[random.nextInt(SIZES.length)] : random.nextInt(400_000);
    int mark = MARKS[random.nextInt(MARKS.length)];
    int piece = Math.max(size / 200, 1 << random.nextInt(20));
    int pauseEvery = random.nextInt(4);
    boolean startsLate = random.nextBoolean();
    if (ending == Ending.RESET_WHILE_PAUSED) {
      // As in Node, a reset that is read while the consumer is behind drops what is buffered.
      mark = random.nextBoolean() ? 1 : KIB;
      size = mark + random.nextInt(FITS_IN_KERNEL - mark);
      piece = size; // A reset discards what its sender has not sent yet.
      pauseEvery = 0;
      startsLate = true;
    }
    return new Script(
        seed,
        ending,
        size,
        piece,
        mark,
        pauseEvery,
        startsLate,
        !isReset(ending) && random.nextInt(3) == 0,
        ending == Ending.HALF_CLOSE ? random.nextInt(300_000) : 0);
  }

  private static boolean isReset(Ending ending) {
    return ending == Ending.RESET_AFTER_READING || ending == Ending.RESET_WHILE_PAUSED;
  }

  @ParameterizedTest
  @MethodSource("scripts")
  void givesTheSameBytesAndTheSameEnding(Script script) {
    byte[] sent = random(script.size);
    for (Transport transport : Transport.values()) {
      if (!transport.isAvailable()) {
        continue;
      }
      Conversation talk = new Conversation(script);
      SocketAddress where =
          script.unix ? UnixDomainSocketAddress.of(directory.resolve("s")) : ANY_PORT;
      run(transport, loop -> talk.run(where));

      // Only Linux is known to keep unread bytes through a reset.
      boolean mayBeShort = script.ending == Ending.RESET_WHILE_PAUSED && !OS.LINUX.isCurrentOs();
      byte[] got = talk.got.toByteArray();
      assertThat(Arrays.mismatch(got, mayBeShort ? Arrays.copyOf(sent, got.length) : sent))
          .as("first difference on %s, which ended with %s", transport, talk.endings)
          .isEqualTo(-1);
      assertThat(talk.endings)
          .as("ending on %s", transport)
          .containsExactly(isReset(script.ending) ? "ECONNRESET" : "end", "close");
      assertThat(Arrays.mismatch(talk.reply, random(script.replySize)))
          .as("first difference in the reply on %s", transport)
          .isEqualTo(-1);
      assertThat(talk.mostBuffered)
          .as("bytes buffered on %s", transport)
          .isLessThan(script.mark + CHUNK);
    }
  }

  private static final class Conversation {
    final ByteArrayOutputStream got = new ByteArrayOutputStream();
    final List<String> endings = new ArrayList<>();
    byte[] reply = {};
    long mostBuffered;

    private final Script script;
    private final Random pauses;

    Conversation(Script script) {
      this.script = script;
      this.pauses = new Random(script.seed);
    }

    Promise<Void> run(SocketAddress where) {
      Server server = Net.createServer(HALF_OPEN.highWaterMark(script.mark));
      List<Socket> ours = new ArrayList<>();
      server.onConnection(ours::add);
      server.onConnectionError((socket, error) -> endings.add(code(error)));
      Promise<? extends SocketAddress> listening =
          where instanceof UnixDomainSocketAddress unix
              ? server.listen(unix)
              : server.listen(ANY_PORT);
      return listening
          .thenCompose(
              address -> {
                SocketChannel theirs = SocketChannel.open(address);
                if (!script.unix) {
                  theirs.setOption(StandardSocketOptions.TCP_NODELAY, true);
                }
                return until(() -> !ours.isEmpty())
                    .thenCompose(none -> converse(ours.get(0), theirs))
                    .andFinally(theirs::close);
              })
          .finallyCompose(server::close);
    }

    private Promise<Void> converse(Socket ours, SocketChannel theirs) {
      Promise<Void> closed = once(ours::onClose).thenRun(() -> endings.add("close"));
      ours.onEnd(
          () -> {
            endings.add("end");
            if (ours.isWritable()) {
              ours.end(ByteBuffer.wrap(random(script.replySize)));
            }
          });
      if (script.ending == Ending.OURS_FIRST) {
        ours.end();
      }
      Promise<Void> written = offLoop(() -> write(theirs));
      Promise<Void> ready =
          switch (script.ending) {
            case RESET_AFTER_READING ->
                written.thenCompose(
                    none -> until(() -> got.size() == script.size || ours.isDestroyed()));
            case RESET_WHILE_PAUSED ->
                written.thenCompose(none -> until(() -> ours.readableLength() >= script.mark));
            default -> written;
          };
      Promise<Void> ended = ready.thenCompose(none -> offLoop(() -> end(theirs)));
      Promise<Void> start = Promise.resolve();
      if (script.startsLate) {
        boolean canEnd =
            script.size <= FITS_IN_KERNEL && script.ending != Ending.RESET_AFTER_READING;
        long full = Math.min(script.mark, script.size);
        start = canEnd ? ended : until(() -> ours.readableLength() >= full || ours.isDestroyed());
        start = start.thenCompose(none -> turns(20));
      }
      Promise<Void> answered =
          script.ending != Ending.HALF_CLOSE
              ? ended
              : ended.thenCompose(
                  none -> offLoop(() -> reply = Channels.newInputStream(theirs).readAllBytes()));
      return start
          .thenRun(() -> consume(ours))
          .thenCompose(none -> closed)
          .thenCompose(none -> answered);
    }

    private void consume(Socket ours) {
      mostBuffered = ours.readableLength();
      ours.onData(
          chunk -> {
            got.writeBytes(join(List.of(chunk)));
            if (script.pauseEvery > 0 && pauses.nextInt(script.pauseEvery) == 0) {
              ours.pause();
              resumeAfter(ours, 1 + pauses.nextInt(8));
            }
          });
    }

    private void resumeAfter(Socket ours, int turns) {
      if (turns > 0) {
        Loop.current().setImmediate(() -> resumeAfter(ours, turns - 1));
      } else {
        mostBuffered = Math.max(mostBuffered, ours.readableLength());
        ours.resume();
      }
    }

    private void write(SocketChannel theirs) throws IOException {
      byte[] bytes = random(script.size);
      for (int at = 0; at < bytes.length; ) {
        at += theirs.write(ByteBuffer.wrap(bytes, at, Math.min(script.piece, bytes.length - at)));
      }
    }

    private void end(SocketChannel theirs) throws IOException {
      if (script.ending == Ending.HALF_CLOSE) {
        theirs.shutdownOutput();
        return;
      }
      if (isReset(script.ending)) {
        theirs.setOption(StandardSocketOptions.SO_LINGER, 0);
      }
      theirs.close();
    }
  }
}
