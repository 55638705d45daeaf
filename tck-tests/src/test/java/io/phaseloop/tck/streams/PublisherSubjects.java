package io.phaseloop.tck.streams;

import static io.phaseloop.tck.streams.Nature.PUBLISHER;
import static io.phaseloop.tck.streams.Nature.PUBLISHER_FOR_ONE_SUBSCRIBER;
import static io.phaseloop.tck.streams.Nature.PUBLISHER_OF_NO_ELEMENT;
import static io.phaseloop.tck.streams.Nature.PUBLISHER_OF_ONE_ELEMENT;

import io.phaseloop.Promise;
import io.phaseloop.ThrowingSupplier;
import io.phaseloop.reactor.LoopFlux;
import io.phaseloop.rxjava.LoopFlowable;
import io.phaseloop.stream.Publishers;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.stream.WritableStream;
import java.nio.ByteBuffer;
import java.util.NoSuchElementException;
import java.util.concurrent.Flow;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.reactivestreams.Publisher;
import org.reactivestreams.tck.PublisherVerification;
import org.reactivestreams.tck.flow.FlowPublisherVerification;
import reactor.core.publisher.Flux;

/** Every publisher of the bridge and the adapters. */
final class PublisherSubjects {
  private PublisherSubjects() {}

  static Stream<Subject> all() {
    return Stream.concat(
        Stream.of(Medium.values())
            .flatMap(medium -> Stream.of(ofStreams(medium), ofPromises(medium), ofSinks(medium)))
            .flatMap(subjects -> subjects),
        operators());
  }

  private static Stream<Subject> ofStreams(Medium medium) {
    Input<ThrowingSupplier<ReadableStream<ByteBuffer>>> in =
        new Input<>(medium, medium::source, medium::brokenSource);
    return Stream.of(
        in.plain(
            "toPublisher",
            PUBLISHER_FOR_ONE_SUBSCRIBER,
            (rig, open) -> rig.make(() -> open.get().toPublisher())),
        in.flow(
            "toFlowPublisher",
            PUBLISHER_FOR_ONE_SUBSCRIBER,
            (rig, open) -> rig.make(() -> open.get().toFlowPublisher())),
        in.plain("Publishers.defer", PUBLISHER, (rig, open) -> Publishers.defer(rig.loop(), open)),
        in.flow(
            "Publishers.deferFlow",
            PUBLISHER,
            (rig, open) -> Publishers.deferFlow(rig.loop(), open)),
        in.plain("LoopFlux.read", PUBLISHER, (rig, open) -> LoopFlux.read(rig.loop(), open)),
        in.plain(
            "LoopFlowable.read", PUBLISHER, (rig, open) -> LoopFlowable.read(rig.loop(), open)));
  }

  private static Stream<Subject> ofPromises(Medium medium) {
    Input<ThrowingSupplier<Promise<ByteBuffer>>> in =
        new Input<>(medium, medium::value, medium::brokenValue);
    return Stream.of(
        in.plain(
            "Publishers.from",
            PUBLISHER_OF_ONE_ELEMENT,
            (rig, work) -> rig.make(() -> Publishers.from(work.get()))),
        in.flow(
            "Publishers.flowFrom",
            PUBLISHER_OF_ONE_ELEMENT,
            (rig, work) -> rig.make(() -> Publishers.flowFrom(work.get()))),
        in.plain(
            "LoopFlux.mono",
            PUBLISHER_OF_ONE_ELEMENT,
            (rig, work) -> LoopFlux.mono(rig.loop(), work)),
        // A Single is no publisher until it is converted, and says "empty" with an error.
        in.plain(
            "LoopFlowable.single",
            PUBLISHER_OF_ONE_ELEMENT,
            (rig, work) ->
                LoopFlowable.single(rig.loop(), work)
                    .onErrorComplete(NoSuchElementException.class::isInstance)
                    .toFlowable()),
        in.plain(
            "LoopFlowable.completable",
            PUBLISHER_OF_NO_ELEMENT,
            (rig, work) -> LoopFlowable.completable(rig.loop(), work).toFlowable()));
  }

  private static Stream<Subject> ofSinks(Medium medium) {
    Input<Flux<ByteBuffer>> in =
        new Input<>(medium, (rig, none) -> flux(3), rig -> Medium.brokenFlux());
    Function<Rig, ThrowingSupplier<WritableStream<ByteBuffer>>> sink =
        rig -> medium.sink(rig, element -> {});
    return Stream.of(
        in.plain(
            "LoopFlux.write",
            PUBLISHER_OF_NO_ELEMENT,
            (rig, source) -> LoopFlux.write(source, rig.loop(), sink.apply(rig))),
        in.plain(
            "LoopFlowable.write",
            PUBLISHER_OF_NO_ELEMENT,
            (rig, source) -> LoopFlowable.write(source, rig.loop(), sink.apply(rig)).toFlowable()));
  }

  private static Stream<Subject> operators() {
    Input<Flux<ByteBuffer>> in =
        new Input<>(Medium.MEMORY, (rig, elements) -> flux(elements), rig -> Medium.brokenFlux());
    return Stream.of(Operator.values())
        .map(
            operator ->
                in.plain(
                    operator.toString(),
                    PUBLISHER,
                    (rig, source) -> operator.apply(rig.loop(), source)));
  }

  private static Flux<ByteBuffer> flux(long elements) {
    return Flux.range(0, Math.toIntExact(elements)).map(Medium::element);
  }

  private static long mostElements(Nature nature) {
    return switch (nature) {
      case PUBLISHER_OF_NO_ELEMENT -> 0;
      case PUBLISHER_OF_ONE_ELEMENT -> 1;
      default -> Integer.MAX_VALUE;
    };
  }

  /** What publishers are made from: one of a given length, and one that fails. */
  private record Input<I>(Medium medium, BiFunction<Rig, Long, I> sound, Function<Rig, I> broken) {
    <T> Subject plain(String name, Nature nature, BiFunction<Rig, I, Publisher<T>> front) {
      return new Subject(
          name + ", " + medium,
          nature,
          rig ->
              new PublisherVerification<T>(rig.env, Rig.RELEASE_MILLIS) {
                @Override
                public Publisher<T> createPublisher(long elements) {
                  return front.apply(rig, sound.apply(rig, elements));
                }

                @Override
                public Publisher<T> createFailedPublisher() {
                  return front.apply(rig, broken.apply(rig));
                }

                @Override
                public long maxElementsFromPublisher() {
                  return mostElements(nature);
                }
              });
    }

    <T> Subject flow(String name, Nature nature, BiFunction<Rig, I, Flow.Publisher<T>> front) {
      return new Subject(
          name + ", " + medium,
          nature,
          rig ->
              new FlowPublisherVerification<T>(rig.env, Rig.RELEASE_MILLIS) {
                @Override
                public Flow.Publisher<T> createFlowPublisher(long elements) {
                  return front.apply(rig, sound.apply(rig, elements));
                }

                @Override
                public Flow.Publisher<T> createFailedFlowPublisher() {
                  return front.apply(rig, broken.apply(rig));
                }

                @Override
                public long maxElementsFromPublisher() {
                  return mostElements(nature);
                }
              });
    }
  }
}
