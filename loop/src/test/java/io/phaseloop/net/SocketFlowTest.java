package io.phaseloop.net;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.Transport;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.testing.Loops;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;

class SocketFlowTest extends NetFixture {
  @OnEachTransport
  void echoesMoreThanTheKernelBuffers(Transport transport) {
    byte[] request = random(FLOOD);
    byte[] reply =
        run(
            transport,
            loop -> {
              Server server = Net.createServer(socket -> socket.pipeTo(socket));
              return serving(server, address -> exchange(address, request));
            });

    assertSameBytes(reply, request);
  }

  @OnEachTransport
  void echoesAByteAtATime(Transport transport) {
    run(
        transport,
        loop ->
            withClient(
                Net.createServer(socket -> socket.pipeTo(socket)),
                client -> {
                  for (int i = 0; i < 256; i++) {
                    client.getOutputStream().write(i);
                    assertThat(client.getInputStream().read()).isEqualTo(i);
                  }
                }));
  }

  @OnEachTransport
  void writesChunksOfEveryKindInOrder(Transport transport) {
    byte[] all = random(MIB);
    runPair(
        transport,
        pair -> {
          Socket socket = pair.ours();
          socket.write(ByteBuffer.allocate(0));
          socket.write(ByteBuffer.wrap(all, 0, 10).asReadOnlyBuffer());
          socket.write(ByteBuffer.allocateDirect(90).put(all, 10, 90).flip());
          socket.write(ByteBuffer.wrap(all, 100, MIB - 101));
          socket.write(ByteBuffer.wrap(all, MIB - 1, 1));
          socket.end(ByteBuffer.allocate(0));
          return offLoop(() -> assertSameBytes(pair.theirs().getInputStream().readAllBytes(), all))
              .thenRun(() -> assertThat(socket.bytesWritten()).isEqualTo(MIB));
        });
  }

  @OnEachTransport
  void writesDirectChunksOfSeveralSlices(Transport transport) {
    byte[] all = random(MIB);
    ByteBuffer direct = ByteBuffer.allocateDirect(MIB).put(all);
    runPair(
        transport,
        pair -> {
          pair.ours().write(direct.slice(0, 300_000).asReadOnlyBuffer());
          pair.ours().end(direct.position(300_000));
          return offLoop(() -> assertSameBytes(pair.theirs().getInputStream().readAllBytes(), all));
        });
  }

  @OnEachTransport
  void writeIsFalseAndSilentUntilThePeerReads(Transport transport) {
    runPair(
        transport,
        pair -> {
          Socket socket = pair.ours();
          List<Boolean> answers = new ArrayList<>();
          ByteBuffer chunk = ByteBuffer.allocate(64 * KIB);
          for (int written = 0; written < FLOOD; written += chunk.remaining()) {
            answers.add(socket.write(chunk));
          }
          socket.onDrain(() -> events.add("drain"));
          socket.write("!", callback());
          // io_uring learns only later that the kernel took a write.
          assertThat(answers).startsWith(transport != Transport.IO_URING).endsWith(false);
          return turns(50)
              .thenCompose(
                  none -> {
                    assertThat(socket.bytesWritten()).isPositive().isLessThan(FLOOD);
                    assertThat(socket.writableLength())
                        .isGreaterThanOrEqualTo(FLOOD - socket.bytesWritten());
                    events.add("peer reads");
                    return offLoop(() -> pair.theirs().getInputStream().skipNBytes(FLOOD + 1));
                  });
        });

    assertThat(events).containsExactly("peer reads", "drain", "cb");
  }

  @OnEachTransport
  void fullBufferStopsReadingAndThePeer(Transport transport) {
    byte[] sent = random(FLOOD);
    runPair(
        transport,
        pair -> {
          Socket socket = pair.ours();
          AtomicBoolean allSent = new AtomicBoolean();
          Promise<Void> sending =
              offLoop(
                  () -> {
                    pair.theirs().getOutputStream().write(sent);
                    allSent.set(true);
                    pair.theirs().shutdownOutput();
                  });
          return until(() -> socket.readableLength() >= 64 * KIB)
              .thenCompose(none -> turns(200))
              .thenCompose(
                  none -> {
                    assertThat(socket.bytesRead())
                        .isEqualTo(socket.readableLength())
                        .isLessThan(128 * KIB);
                    assertThat(allSent).isFalse();
                    return socket.toList();
                  })
              .thenAccept(chunks -> assertSameBytes(join(chunks), sent))
              .thenCompose(none -> sending);
        });
  }

  @OnEachTransport
  void fullBufferStaysBoundedWhenThePeerHasEnded(Transport transport) {
    byte[] sent = random(48 * KIB);
    runPair(
        transport,
        SocketOptions.defaults().highWaterMark(1),
        pair -> {
          Socket socket = pair.ours();
          pair.theirs().getOutputStream().write(sent);
          pair.theirs().shutdownOutput();
          return until(() -> socket.bytesRead() > 0)
              .thenCompose(none -> turns(50))
              .thenCompose(
                  none -> {
                    assertThat(socket.bytesRead()).isLessThanOrEqualTo(2 * KIB);
                    return socket.toList();
                  })
              .thenAccept(chunks -> assertSameBytes(join(chunks), sent));
        });
  }

  @OnEachTransport
  void ticksAndPromisesRunBetweenChunks(Transport transport) {
    runPair(
        transport,
        pair -> {
          pair.theirs().getOutputStream().write(random(48 * KIB));
          pair.theirs().shutdownOutput();
          pair.ours()
              .onData(
                  chunk -> {
                    events.add(Loop.current().phase().name());
                    Promise.resolve("promise").thenAccept(events::add);
                    Loop.current().nextTick(() -> events.add("tick"));
                  });
          return pair.ours().finished();
        });

    assertThat(String.join(" ", events) + " ").matches("(POLL tick promise ){2,}");
  }

  @OnEachTransport
  void smallWritesLeaveTogetherAfterTheDrainAndReportInThePendingPhase(Transport transport) {
    runPair(
        transport,
        pair -> {
          Socket socket = pair.ours();
          List<Integer> writes = Wiretap.on(socket);
          socket.write("a");
          Loop.current().nextTick(() -> socket.write("b"));
          Promise.resolve()
              .thenRun(() -> socket.write("c", error -> events.add(Loop.current().phase().name())));
          return offLoop(() -> assertThat(receive(pair.theirs(), 3)).isEqualTo("acb"))
              .thenRun(() -> assertThat(writes).containsExactly(3));
        });

    assertThat(events).containsExactly(transport == Transport.IO_URING ? "POLL" : "PENDING");
  }

  @OnEachTransport
  void pipedChunksLeaveTogetherToo(Transport transport) {
    runPair(
        transport,
        pair -> {
          List<Integer> writes = Wiretap.on(pair.ours());
          return ReadableStream.from(Stream.of("a", "b", "c").map(UTF_8::encode).toList())
              .pipeTo(pair.ours())
              .thenRun(() -> assertThat(writes).containsExactly(3));
        });
  }

  @OnEachTransport
  void hugeChunkLeavesInSlices(Transport transport) {
    runPair(
        transport,
        pair -> {
          List<Integer> writes = Wiretap.on(pair.ours());
          pair.ours().write(ByteBuffer.allocate(4 * MIB));
          return offLoop(() -> pair.theirs().getInputStream().skipNBytes(4 * MIB))
              .thenRun(() -> assertThat(writes).hasSize(64).containsOnly(64 * KIB));
        });
  }

  @OnEachTransport
  void peerThatDoesNotReadCostsTheCopyOfAChunkAndNotTheChunkToo(Transport transport) {
    List<WeakReference<byte[]>> chunks = new ArrayList<>();
    runPair(
        transport,
        pair -> {
          Socket ours = pair.ours();
          int[] turnsStalled = {0};
          return Promise.whileTrue(
                  () -> turnsStalled[0]++ < 50,
                  () -> {
                    if (ours.writableLength() == 0) {
                      turnsStalled[0] = 0;
                      byte[] chunk = new byte[64 * KIB];
                      chunks.add(new WeakReference<>(chunk));
                      ours.write(ByteBuffer.wrap(chunk));
                    }
                    return Loop.current().immediate();
                  })
              .thenRun(() -> assertThat(Loops.survivors(chunks, ours)).isZero())
              .andFinally(ours::destroy);
        });
  }

  @OnEachTransport
  void endlessSourceAndTirelessPeerLeaveTheLoopItsTurns(Transport transport) {
    runPair(
        transport,
        pair -> {
          Socket socket = pair.ours();
          Wiretap.swallowWrites(socket);
          ByteBuffer chunk = ByteBuffer.allocate(64 * KIB);
          Promise<Void> pipe =
              ReadableStream.<ByteBuffer>from(() -> Stream.generate(() -> chunk).iterator())
                  .pipeTo(socket);
          return turns(3)
              .thenRun(() -> assertThat(socket.bytesWritten()).isGreaterThan(8 * MIB))
              .andFinally(socket::destroy)
              .finallyCompose(() -> failureOf(pipe));
        });
  }

  @OnEachTransport
  void chunksKeptFromCancelledReadsStayIntact(Transport transport) {
    byte[] body = random(MIB);
    List<ByteBuffer> kept = new ArrayList<>();
    run(
        transport,
        loop -> {
          Server server = Net.createServer();
          server.onConnection(socket -> socket.end(ByteBuffer.wrap(body)));
          return serving(
              server,
              address ->
                  Promise.whileTrue(
                      () -> kept.size() < 1000,
                      () -> {
                        Socket client = Net.connect(address);
                        client.onData(
                            chunk -> {
                              kept.add(chunk);
                              client.destroy();
                            });
                        return once(client::onClose);
                      }));
        });

    assertThat(kept)
        .hasSize(1000)
        .allMatch(
            chunk ->
                chunk.hasRemaining() && chunk.equals(ByteBuffer.wrap(body, 0, chunk.remaining())));
  }
}
