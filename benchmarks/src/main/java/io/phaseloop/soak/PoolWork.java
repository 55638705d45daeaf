package io.phaseloop.soak;

import static io.phaseloop.soak.Operation.require;

import io.phaseloop.AbortSignal;
import io.phaseloop.Lane;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.fs.Fs;
import io.phaseloop.reactor.LoopFlux;
import io.phaseloop.rxjava.LoopFlowable;
import io.phaseloop.stream.WritableStream;
import io.phaseloop.zlib.Zlib;
import io.reactivex.rxjava3.disposables.Disposable;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** Files, gzip and jobs, in Node's style and through both adapters. */
final class PoolWork {
  private static final int MAX_LENGTH = 256 << 10;

  private final AtomicInteger names = new AtomicInteger();
  private final Path file;

  PoolWork(Path file) {
    this.file = file;
  }

  void gzipToFileAndBack(Operation operation) {
    Slice slice = Slice.pick(operation, MAX_LENGTH);
    Slice.Arrival arrival = slice.new Arrival();
    Path packed = file.resolveSibling(names.incrementAndGet() + ".gz");
    AbortSignal signal = operation.signal();
    Promise<Void> roundTrip =
        operation
            .watch(slice.readFrom(file))
            .pipeThrough(operation.watch(Zlib.createGzip()))
            .pipeTo(operation.watch(Fs.createWriteStream(packed)), signal)
            .thenCompose(
                written ->
                    operation
                        .watch(Fs.createReadStream(packed))
                        .pipeThrough(operation.watch(Zlib.createGunzip()))
                        .pipeTo(WritableStream.<ByteBuffer>of(arrival::add), signal))
            .finallyCompose(
                () -> Loop.current().pool().files().submit(() -> Files.deleteIfExists(packed)));
    operation.endWith(roundTrip, done -> arrival.check());
  }

  /** The file is read on this loop, and packed on the other. */
  void reactorPipeline(Operation operation, Loop other) {
    Slice slice = Slice.pick(operation, MAX_LENGTH);
    Slice.Arrival arrival = slice.new Arrival();
    operation.endWith(
        LoopFlux.read(Loop.current(), () -> operation.watch(slice.readFrom(file)))
            .transform(LoopFlux.through(other, () -> operation.watch(Zlib.createGzip())))
            .transform(LoopFlux.through(other, () -> operation.watch(Zlib.createGunzip())))
            .doOnNext(arrival::add)
            .then(),
        arrival::check);
  }

  void rxPipeline(Operation operation, Loop other) {
    Slice slice = Slice.pick(operation, MAX_LENGTH);
    Slice.Arrival arrival = slice.new Arrival();
    Disposable subscription =
        LoopFlowable.write(
                LoopFlowable.read(other, () -> operation.watch(slice.readFrom(file))),
                Loop.current(),
                () -> operation.watch(WritableStream.<ByteBuffer>of(arrival::add)))
            .subscribe(() -> operation.complete(arrival::check), operation::fail);
    operation.maybeCancel(
        () -> {
          subscription.dispose();
          operation.endUnlessEnded();
        });
  }

  void job(Operation operation) {
    Slice slice = Slice.pick(operation, 16 << 10);
    List<Lane> lanes = Loop.current().pool().lanes();
    Lane lane = lanes.get(operation.random.nextInt(lanes.size()));
    AtomicInteger runs = new AtomicInteger();
    operation.endWith(
        lane.submit(() -> slice.bytes().hashCode() + runs.getAndIncrement(), operation.signal()),
        hash -> require(hash == slice.bytes().hashCode() && runs.get() == 1, "a wrong hash"));
  }
}
