package io.phaseloop.tck.streams;

import static io.phaseloop.tck.streams.Nature.PROCESSOR_FOR_ONE_SUBSCRIBER;

import io.phaseloop.ThrowingSupplier;
import io.phaseloop.stream.DuplexStream;
import io.phaseloop.stream.HighWaterMark;
import io.phaseloop.stream.TransformStream;
import java.nio.ByteBuffer;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Flow;
import java.util.stream.Stream;
import org.reactivestreams.FlowAdapters;
import org.reactivestreams.Processor;
import org.reactivestreams.Publisher;
import org.reactivestreams.tck.IdentityProcessorVerification;
import org.reactivestreams.tck.flow.IdentityFlowProcessorVerification;

/** Duplex streams as processors. */
final class ProcessorSubjects {
  private ProcessorSubjects() {}

  /** Opens a stream that gives back what it is given. */
  private interface Stage {
    ThrowingSupplier<DuplexStream<ByteBuffer, ByteBuffer>> opener(Rig rig, int bufferSize);
  }

  /** The TCK's own publishers signal on the given threads. */
  static Stream<Subject> all(ExecutorService threads) {
    return Stream.of(
            both(
                "mark of objects",
                threads,
                (rig, size) -> () -> TransformStream.passThrough(HighWaterMark.objects(size))),
            both(
                "mark of bytes",
                threads,
                (rig, size) -> () -> TransformStream.passThrough(HighWaterMark.bytes(size))),
            both("socket", threads, (rig, size) -> echoed(rig)))
        .flatMap(subjects -> subjects);
  }

  private static ThrowingSupplier<DuplexStream<ByteBuffer, ByteBuffer>> echoed(Rig rig) {
    return new PacedPeer(
            rig,
            socket -> socket.pipeThrough(TransformStream.<ByteBuffer, ByteBuffer>of(Medium::split)))
        ::connect;
  }

  private static Stream<Subject> both(String name, ExecutorService threads, Stage stage) {
    return Stream.of(
        new Subject(
            "toProcessor, " + name,
            PROCESSOR_FOR_ONE_SUBSCRIBER,
            rig -> plain(rig, threads, stage)),
        new Subject(
            "toFlowProcessor, " + name,
            PROCESSOR_FOR_ONE_SUBSCRIBER,
            rig -> flow(rig, threads, stage)));
  }

  private static Object plain(Rig rig, ExecutorService threads, Stage stage) {
    return new IdentityProcessorVerification<ByteBuffer>(rig.env, Rig.RELEASE_MILLIS) {
      @Override
      public Processor<ByteBuffer, ByteBuffer> createIdentityProcessor(int bufferSize) {
        ThrowingSupplier<DuplexStream<ByteBuffer, ByteBuffer>> open = stage.opener(rig, bufferSize);
        return rig.make(() -> open.get().toProcessor());
      }

      @Override
      public Publisher<ByteBuffer> createFailedPublisher() {
        Processor<ByteBuffer, ByteBuffer> processor = createIdentityProcessor(1);
        Medium.brokenFlux().subscribe(processor);
        return processor;
      }

      @Override
      public long maxSupportedSubscribers() {
        return 1;
      }

      @Override
      public ExecutorService publisherExecutorService() {
        return threads;
      }

      @Override
      public ByteBuffer createElement(int index) {
        return Medium.element(index);
      }
    };
  }

  private static Object flow(Rig rig, ExecutorService threads, Stage stage) {
    return new IdentityFlowProcessorVerification<ByteBuffer>(rig.env, Rig.RELEASE_MILLIS) {
      @Override
      protected Flow.Processor<ByteBuffer, ByteBuffer> createIdentityFlowProcessor(int bufferSize) {
        ThrowingSupplier<DuplexStream<ByteBuffer, ByteBuffer>> open = stage.opener(rig, bufferSize);
        return rig.make(() -> open.get().toFlowProcessor());
      }

      @Override
      protected Flow.Publisher<ByteBuffer> createFailedFlowPublisher() {
        Flow.Processor<ByteBuffer, ByteBuffer> processor = createIdentityFlowProcessor(1);
        FlowAdapters.toFlowPublisher(Medium.brokenFlux()).subscribe(processor);
        return processor;
      }

      @Override
      public long maxSupportedSubscribers() {
        return 1;
      }

      @Override
      public ExecutorService publisherExecutorService() {
        return threads;
      }

      @Override
      public ByteBuffer createElement(int index) {
        return Medium.element(index);
      }
    };
  }
}
