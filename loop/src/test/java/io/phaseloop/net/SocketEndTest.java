package io.phaseloop.net;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.phaseloop.Hook;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.Transport;
import io.phaseloop.stream.AtEnd;
import io.phaseloop.stream.ReadableStream;
import java.net.ServerSocket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;

class SocketEndTest extends NetFixture {
  @OnEachTransport
  void endsItsOwnSideAfterThePeerAndThenRefusesWrites(Transport transport) {
    runPair(
        transport,
        pair -> {
          Socket socket = observe(pair.ours());
          observeData(socket);
          send(pair.theirs(), "hi");
          pair.theirs().shutdownOutput();
          return once(socket::onClose)
              .thenRun(
                  () -> {
                    assertThat(receiveAll(pair.theirs())).isEmpty();
                    assertThat(socket.write("late", callback())).isFalse();
                  });
        });

    assertThat(events).containsExactly("data hi", "end", "finish", "close", "cb EPIPE");
  }

  @OnEachTransport
  void unreadDataHoldsBackTheEnd(Transport transport) {
    runPair(
        transport,
        pair -> {
          Socket socket = observe(pair.ours());
          send(pair.theirs(), "hi");
          pair.theirs().shutdownOutput();
          return until(() -> socket.readableLength() == 2)
              .thenCompose(none -> turns(20))
              .thenRun(
                  () -> {
                    events.add("reading");
                    observeData(socket);
                  });
        });

    assertThat(events).containsExactly("reading", "data hi", "end", "finish", "close");
  }

  @OnEachTransport
  void closesWithNoConsumerIfThePeerSentNothing(Transport transport) {
    runClient(
        transport,
        SocketOptions.defaults(),
        this::observe,
        client -> {
          client.shutdownOutput();
          assertThat(receiveAll(client)).isEmpty();
        });

    assertThat(events).containsExactly("end", "finish", "close");
  }

  @OnEachTransport
  void halfOpenSocketWritesAfterThePeersEnd(Transport transport) {
    runPair(
        transport,
        HALF_OPEN,
        pair -> {
          Socket socket = observe(pair.ours());
          observeData(socket);
          send(pair.theirs(), "hi");
          pair.theirs().shutdownOutput();
          return once(socket::onEnd)
              .thenCompose(none -> turns(20))
              .thenCompose(
                  none -> {
                    socket.write("late", callback());
                    socket.end();
                    return offLoop(() -> assertThat(receiveAll(pair.theirs())).isEqualTo("late"));
                  });
        });

    assertThat(events).containsExactly("data hi", "end", "cb", "finish", "close");
  }

  @OnEachTransport
  void clientThatEndsFirstStillGetsTheWholeReply(Transport transport) {
    byte[] reply = random(MIB);
    List<ByteBuffer> received =
        run(
            transport,
            loop -> {
              Server server =
                  Net.createServer(
                      HALF_OPEN,
                      socket ->
                          socket
                              .toList()
                              .thenCompose(request -> loop.immediate())
                              .thenRun(() -> socket.end(ByteBuffer.wrap(reply))));
              return serving(
                  server,
                  address -> {
                    Socket client = observe(Net.connect(address));
                    client.end("hello");
                    return client.toList();
                  });
            });

    assertSameBytes(join(received), reply);
    assertThat(events).containsExactly("connect", "finish", "end", "close");
  }

  @OnEachTransport
  void peersEndDoesNotCutOffAPipeIntoTheSocket(Transport transport) {
    assertLateReplyArrives(
        transport, (reply, socket) -> reply.pipeTo(socket, AtEnd.KEEP_SINK_OPEN));
  }

  @OnEachTransport
  void peersEndDoesNotCutOffAPublisherIntoTheSocket(Transport transport) {
    assertLateReplyArrives(
        transport,
        (reply, socket) -> {
          reply.toPublisher().subscribe(socket.toSubscriber());
          return null;
        });
  }

  private void assertLateReplyArrives(
      Transport transport, BiFunction<ReadableStream<ByteBuffer>, Socket, Promise<?>> send) {
    run(
        transport,
        loop ->
            withClient(
                Net.createServer(
                    socket -> {
                      socket.resume();
                      Promise<ByteBuffer> reply =
                          once(socket::onEnd)
                              .thenCompose(none -> turns(5))
                              .then(none -> UTF_8.encode("reply"));
                      return send.apply(
                          ReadableStream.<ByteBuffer>fromPromise(signal -> reply), socket);
                    }),
                client -> {
                  client.shutdownOutput();
                  assertThat(receiveAll(client)).isEqualTo("reply");
                }));
  }

  @OnEachTransport
  void resetIsAnErrorInTheClosePhase(Transport transport) {
    Throwable error =
        run(
            transport,
            loop ->
                failureOf(
                    withPair(
                        SocketOptions.defaults(),
                        pair -> {
                          Socket socket = observe(pair.ours());
                          socket.onClose(() -> events.add(loop.phase().name()));
                          reset(pair.theirs());
                          return socket.finished();
                        })));

    assertThat(events).containsExactly("error ECONNRESET", "close", "CLOSE");
    assertThat(error).hasMessageMatching("ECONNRESET: connection reset by peer, read .+:\\d+");
  }

  @OnEachTransport
  void resetBehindUnreadDataIsNeverTakenForAnEnd(Transport transport) {
    Throwable error =
        run(
            transport,
            loop ->
                failureOf(
                    withPair(
                        SocketOptions.defaults().highWaterMark(1),
                        pair -> {
                          Socket socket = pair.ours();
                          pair.theirs().getOutputStream().write(random(16 * KIB));
                          return until(() -> socket.bytesRead() > 0)
                              .thenRun(() -> reset(pair.theirs()))
                              .thenCompose(none -> turns(20))
                              .thenCompose(none -> socket.toList());
                        })));

    assertThat(code(error)).isEqualTo("ECONNRESET");
  }

  @OnEachTransport
  void resetThatArrivesTogetherWithDataFollowsIt(Transport transport) {
    runPair(
        transport,
        pair -> {
          observeData(observe(pair.ours()));
          return turns(3)
              .thenRun(
                  () -> {
                    send(pair.theirs(), "hi");
                    reset(pair.theirs());
                  });
        });

    // Some systems drop unread data at a reset.
    assertThat(String.join(", ", events)).matches("(data hi, )?error ECONNRESET, close");
  }

  @OnEachTransport
  void resetFailsAWriteThatIsWaiting(Transport transport) {
    runPair(
        transport,
        pair -> {
          observe(pair.ours()).write(ByteBuffer.allocate(FLOOD), callback());
          return turns(5).thenRun(() -> reset(pair.theirs()));
        });

    assertThat(events).hasSize(3).endsWith("close");
    assertThat(events.subList(0, 2))
        .allMatch(event -> event.matches("(cb|error) (ECONNRESET|EPIPE)"));
  }

  @OnEachTransport
  void resetAndDestroyResetsThePeer(Transport transport) {
    runPair(
        transport,
        pair -> {
          observe(pair.ours()).resetAndDestroy();
          return offLoop(
              () ->
                  assertThatThrownBy(() -> receiveAll(pair.theirs()))
                      .isInstanceOf(SocketException.class));
        });

    assertThat(events).containsExactly("close");
  }

  @OnEachTransport
  void whatWasWrittenJustBeforeDestroyIsSent(Transport transport) {
    runPair(
        transport,
        pair -> {
          pair.ours().write("good");
          pair.ours().write("bye");
          pair.ours().destroy();
          return offLoop(() -> assertThat(receiveAll(pair.theirs())).isEqualTo("goodbye"));
        });
  }

  @OnEachTransport
  void destroyCancelsAWriteThatIsWaiting(Transport transport) {
    runPair(
        transport,
        pair -> {
          Socket socket = observe(pair.ours());
          socket.write(ByteBuffer.allocate(FLOOD), callback());
          return turns(5).thenRun(socket::destroy).thenCompose(none -> once(socket::onClose));
        });

    assertThat(events).containsExactlyInAnyOrder("cb ECANCELED", "close");
  }

  @OnEachTransport
  void halfClosedSocketsLetTheLoopSleep(Transport transport) {
    AtomicInteger iterations = new AtomicInteger();
    runPair(
        transport,
        HALF_OPEN,
        ended ->
            withPair(
                HALF_OPEN.highWaterMark(1),
                full -> {
                  ended.theirs().shutdownOutput();
                  full.theirs().getOutputStream().write(random(16 * KIB));
                  full.theirs().shutdownOutput();
                  full.ours().end();
                  return once(ended.ours()::onEnd)
                      .thenCompose(none -> turns(20))
                      .thenCompose(
                          none -> {
                            Hook counter = Loop.current().onPrepare(iterations::incrementAndGet);
                            return Loop.current()
                                .delay(Duration.ofMillis(30))
                                .thenRun(counter::close);
                          })
                      .thenRun(ended.ours()::destroy)
                      .thenRun(full.ours()::destroy);
                }));

    assertThat(iterations.get()).isBetween(1, 10);
  }

  @OnEachTransport
  void closingTheLoopClosesItsSockets(Transport transport) throws Exception {
    try (ServerSocket listener = jdkServer()) {
      Loop loop = Loop.builder().transport(transport).start("closing");
      loop.call(() -> observe(Net.connect(listener.getLocalSocketAddress())).connected()).join();
      try (java.net.Socket theirs = listener.accept()) {
        loop.close();

        assertThat(receiveAll(theirs)).isEmpty();
      }
    }
    assertThat(events).containsExactly("connect", "close");
  }

  @OnEachTransport
  void unreferencedSocketLetsTheLoopEndQuietly(Transport transport) throws Exception {
    try (ServerSocket listener = jdkServer()) {
      run(
          transport,
          loop ->
              observe(Net.connect(listener.getLocalSocketAddress()))
                  .connected()
                  .thenAccept(
                      socket -> {
                        socket.pipeTo(socket);
                        assertThat(socket.unref().hasRef()).isFalse();
                      }));

      try (java.net.Socket theirs = listener.accept()) {
        assertThat(receiveAll(theirs)).isEmpty();
      }
    }
    assertThat(events).containsExactly("connect");
  }

  @OnEachTransport
  void referencedAgainTheSocketKeepsTheLoopAlive(Transport transport) throws Exception {
    try (ServerSocket listener = jdkServer()) {
      run(
          transport,
          loop -> {
            Socket socket = observe(Net.connect(listener.getLocalSocketAddress()).unref().ref());
            return socket
                .connected()
                .thenRun(
                    () -> {
                      socket.unref().ref();
                      listener.accept().close();
                    });
          });
    }
    assertThat(events).containsExactly("connect", "end", "finish", "close");
  }
}
