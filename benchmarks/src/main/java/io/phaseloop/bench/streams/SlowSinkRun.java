package io.phaseloop.bench.streams;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.reactor.LoopFlux;
import io.phaseloop.rxjava.LoopFlowable;
import io.phaseloop.stream.HighWaterMark;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.stream.WritableStream;
import io.reactivex.rxjava3.core.Flowable;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.SynchronousSink;
import reactor.core.scheduler.Schedulers;

/**
 * The process behind {@link MemoryTable}. A source on a thread of its own makes chunks as fast as
 * they are requested, from 1 byte to 1 MiB with every power of two about as likely. The sink takes
 * them one by one, and rests for 1 ms after every 4 MiB. Marks and prefetch are the defaults.
 */
public final class SlowSinkRun {
  private static final int LARGEST_CHUNK_BITS = 20;
  private static final long BYTES_PER_REST = 4 << 20;
  private static final Duration REST = Duration.ofMillis(1);
  private static final long BYTES_PER_WEIGHING = 256 << 20;

  private final long totalBytes;

  // The source's.
  private final SplittableRandom sizes = new SplittableRandom(1);
  private final AtomicLong produced = new AtomicLong();

  // The sink's.
  private long consumed;
  private long mostHeld;
  private long heldAtWeighing;
  private long mostLive;

  private SlowSinkRun(long totalBytes) {
    this.totalBytes = totalBytes;
  }

  /**
   * Takes the way from source to sink, and the number of bytes. Prints the most bytes between the
   * two, and the most live heap.
   */
  public static void main(String[] arguments) {
    SlowSinkRun run = new SlowSinkRun(Long.parseLong(arguments[1]));
    run.transfer(arguments[0]);
    if (run.consumed != run.totalBytes) {
      throw new IllegalStateException(run.consumed + " of " + run.totalBytes + " bytes arrived");
    }
    System.out.println(run.mostHeld + " " + run.mostLive);
  }

  private void transfer(String way) {
    Loop loop = Loop.builder().daemon(true).start("phaseloop");
    Flux<ByteBuffer> source = Flux.generate(this::produce).subscribeOn(Schedulers.single());
    HighWaterMark<ByteBuffer> mark = HighWaterMark.bytes();
    switch (way) {
      case "pipeTo" ->
          loop.call(
                  () ->
                      ReadableStream.<ByteBuffer>from(source, mark)
                          .pipeTo(
                              WritableStream.ofAsync(
                                  mark,
                                  chunk -> consume(chunk) ? loop.delay(REST) : Promise.resolve())))
              .join();
      case "LoopFlux" -> drain(source.transform(LoopFlux.publishOn(loop, mark)));
      case "LoopFlowable" ->
          drain(Flowable.fromPublisher(source).compose(LoopFlowable.observeOn(loop, mark)));
      case "publishOn" -> drain(source.publishOn(Schedulers.parallel()));
      default -> throw new IllegalArgumentException(way);
    }
  }

  private void drain(Publisher<ByteBuffer> chunks) {
    Flux.from(chunks)
        .concatMap(chunk -> consume(chunk) ? Mono.delay(REST) : Mono.empty(), 0)
        .blockLast();
  }

  private void produce(SynchronousSink<ByteBuffer> out) {
    long wanted = Math.round(Math.pow(2, sizes.nextDouble(LARGEST_CHUNK_BITS)));
    int size = (int) Math.min(wanted, totalBytes - produced.get());
    if (size == 0) {
      out.complete();
    } else {
      produced.addAndGet(size);
      out.next(ByteBuffer.allocate(size));
    }
  }

  /** Returns whether the sink rests now. */
  private boolean consume(ByteBuffer chunk) {
    long held = produced.get() - consumed;
    mostHeld = Math.max(mostHeld, held);
    // A full collection shows what is live: at each clear new high, and now and then for leaks.
    if (held > heldAtWeighing + heldAtWeighing / 16 || crosses(BYTES_PER_WEIGHING, chunk)) {
      heldAtWeighing = mostHeld;
      System.gc();
      mostLive = Math.max(mostLive, heapAfterCollection());
    }
    boolean rests = crosses(BYTES_PER_REST, chunk);
    consumed += chunk.remaining();
    return rests;
  }

  private boolean crosses(long interval, ByteBuffer chunk) {
    return consumed % interval + chunk.remaining() >= interval;
  }

  /** As the collection left it, since the source has gone on allocating. */
  private static long heapAfterCollection() {
    return ManagementFactory.getMemoryPoolMXBeans().stream()
        .filter(pool -> pool.getType() == MemoryType.HEAP)
        .mapToLong(pool -> pool.getCollectionUsage().getUsed())
        .sum();
  }
}
