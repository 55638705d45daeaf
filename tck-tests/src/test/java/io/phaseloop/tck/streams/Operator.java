package io.phaseloop.tck.streams;

import io.phaseloop.Loop;
import io.phaseloop.reactor.LoopFlux;
import io.phaseloop.rxjava.LoopFlowable;
import io.phaseloop.stream.HighWaterMark;
import io.phaseloop.stream.TransformStream;
import io.reactivex.rxjava3.core.Flowable;
import java.nio.ByteBuffer;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;

/** The adapters' operators. Each is a publisher downstream and a subscriber upstream. */
enum Operator {
  FLUX_THROUGH("LoopFlux.through"),
  FLUX_PUBLISH_ON("LoopFlux.publishOn"),
  FLOWABLE_THROUGH("LoopFlowable.through"),
  FLOWABLE_OBSERVE_ON("LoopFlowable.observeOn");

  /** Low enough that the rules' short streams reach it. */
  private static final HighWaterMark<ByteBuffer> MARK = HighWaterMark.bytes(4);

  private final String label;

  Operator(String label) {
    this.label = label;
  }

  Publisher<ByteBuffer> apply(Loop loop, Publisher<ByteBuffer> source) {
    return switch (this) {
      case FLUX_THROUGH -> Flux.from(source).transform(LoopFlux.through(loop, Operator::stage));
      case FLUX_PUBLISH_ON -> Flux.from(source).transform(LoopFlux.publishOn(loop, MARK));
      case FLOWABLE_THROUGH ->
          Flowable.fromPublisher(source).compose(LoopFlowable.through(loop, Operator::stage));
      case FLOWABLE_OBSERVE_ON ->
          Flowable.fromPublisher(source).compose(LoopFlowable.observeOn(loop, MARK));
    };
  }

  @Override
  public String toString() {
    return label;
  }

  private static TransformStream<ByteBuffer, ByteBuffer> stage() {
    return TransformStream.passThrough(MARK);
  }
}
