package io.phaseloop.samples;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.Resolvers;
import io.phaseloop.crypto.Crypto;
import io.phaseloop.crypto.HashStream;
import io.phaseloop.fs.Fs;
import io.phaseloop.net.Net;
import io.phaseloop.net.Server;
import io.phaseloop.net.Socket;
import io.phaseloop.reactor.LoopFlux;
import io.phaseloop.rxjava.LoopFlowable;
import io.phaseloop.rxjava.LoopRxSchedulers;
import io.phaseloop.stream.Buffers;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Single;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HexFormat;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * The main job, all on one loop. The pool reads a file, Reactor sends it through a loopback socket,
 * and RxJava receives it and has the pool hash it. The receiver stalls now and then, and
 * backpressure alone carries that through the socket to the file.
 */
final class Transfer {
  static final long BYTES_BETWEEN_STALLS = 16 * 1024 * 1024;
  static final long STALL_MILLIS = 100;

  private final Loop loop;
  private final Meter meter;
  private long sinceStall;

  Transfer(Loop loop, Meter meter) {
    this.loop = loop;
    this.meter = meter;
  }

  /** The SHA-256 of what arrives, in hexadecimal. */
  Promise<String> sha256(Path file) {
    Resolvers<byte[]> digest = Promise.withResolvers();
    Server server = Net.createServer().setMaxConnections(1);
    server.onConnection(
        socket -> digest.resolveWith(Promise.from(receive(socket).toCompletionStage())));
    return server
        .listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
        .thenCompose(address -> Promise.from(send(file, address).toFuture()))
        .thenCompose(sent -> digest.promise())
        .then(HexFormat.of()::formatHex)
        .finallyCompose(server::close);
  }

  private Mono<Void> send(Path file, InetSocketAddress address) {
    Flux<ByteBuffer> chunks =
        LoopFlux.read(loop, () -> meter.watchReader(Fs.createReadStream(file)));
    return LoopFlux.write(
        chunks, loop, () -> meter.watchSender(Net.connect(address)), Buffers.KEEP);
  }

  private Single<byte[]> receive(Socket socket) {
    HashStream hash = Crypto.createHash("SHA-256");
    return LoopFlowable.read(loop, () -> meter.watchReceiver(socket))
        .concatMap(this::stallNowAndThen, 1)
        .compose(LoopFlowable.<ByteBuffer, ByteBuffer>through(loop, () -> hash, Buffers.KEEP))
        .doOnNext(meter::hashed)
        .ignoreElements()
        .andThen(LoopFlowable.single(loop, hash::digest));
  }

  private Flowable<ByteBuffer> stallNowAndThen(ByteBuffer chunk) {
    sinceStall += chunk.remaining();
    if (sinceStall < BYTES_BETWEEN_STALLS) {
      return Flowable.just(chunk);
    }
    sinceStall -= BYTES_BETWEEN_STALLS;
    meter.stallBegan();
    return Flowable.timer(STALL_MILLIS, MILLISECONDS, LoopRxSchedulers.from(loop))
        .doOnNext(elapsed -> meter.stallEnded())
        .map(elapsed -> chunk);
  }
}
