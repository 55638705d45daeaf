package io.phaseloop.tck.streams;

import static io.phaseloop.tck.streams.Nature.BLACK_BOX_SUBSCRIBER;
import static io.phaseloop.tck.streams.Nature.WHITE_BOX_SUBSCRIBER;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.reactivestreams.FlowAdapters.toFlowPublisher;
import static org.reactivestreams.FlowAdapters.toFlowSubscriber;

import io.phaseloop.Promise;
import io.phaseloop.ThrowingSupplier;
import io.phaseloop.reactor.LoopFlux;
import io.phaseloop.rxjava.LoopFlowable;
import io.phaseloop.stream.LoopStream;
import io.phaseloop.stream.Publishers;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.stream.WritableStream;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscriber;
import org.reactivestreams.tck.SubscriberBlackboxVerification;
import org.reactivestreams.tck.SubscriberWhiteboxVerification;
import org.reactivestreams.tck.SubscriberWhiteboxVerification.SubscriberProbe;
import org.reactivestreams.tck.SubscriberWhiteboxVerification.SubscriberPuppet;
import org.reactivestreams.tck.SubscriberWhiteboxVerification.WhiteboxSubscriberProbe;
import org.reactivestreams.tck.flow.FlowSubscriberBlackboxVerification;
import org.reactivestreams.tck.flow.FlowSubscriberWhiteboxVerification;
import reactor.core.publisher.Flux;

/**
 * Every subscriber of the bridge and the adapters, also those that users never see, which are
 * caught as they subscribe. The white box reports what comes out at the far end: an element once
 * the sink, the file or the peer has it, and the outcome that the user gets.
 */
final class SubscriberSubjects {
  private static final SubscriberProbe<ByteBuffer> UNWATCHED =
      new SubscriberProbe<>() {
        @Override
        public void registerOnNext(ByteBuffer element) {}

        @Override
        public void registerOnComplete() {}

        @Override
        public void registerOnError(Throwable cause) {}
      };

  private SubscriberSubjects() {}

  /** Subscribes the subject to a source, and returns the user's way to cancel. */
  private interface Use {
    Runnable start(Rig rig, Publisher<ByteBuffer> source, SubscriberProbe<ByteBuffer> probe);
  }

  static Stream<Subject> all() {
    return Stream.of(
            Stream.of(Medium.values()).flatMap(SubscriberSubjects::ofSinks),
            Stream.of(Operator.values()).flatMap(SubscriberSubjects::ofOperator),
            plain("ReadableStream.from", reading(ReadableStream::from)),
            flow(
                "ReadableStream.fromFlow",
                reading(source -> ReadableStream.fromFlow(toFlowPublisher(source)))),
            // A promise takes one element and cannot be cancelled, so no white box fits it. It
            // subscribes through ReadableStream.from, which has one.
            Stream.of(
                blackBox("Publishers.toPromise", promising(Publishers::toPromise)),
                flowBlackBox(
                    "Publishers.flowToPromise",
                    promising(source -> Publishers.flowToPromise(toFlowPublisher(source))))))
        .flatMap(subjects -> subjects);
  }

  private static Stream<Subject> ofSinks(Medium medium) {
    return Stream.of(
            plain(
                "toSubscriber, " + medium,
                writing(
                    medium,
                    (source, sink) -> {
                      source.subscribe(sink.toSubscriber());
                      return sink.writableFinished();
                    })),
            flow(
                "toFlowSubscriber, " + medium,
                writing(
                    medium,
                    (source, sink) -> {
                      toFlowPublisher(source).subscribe(sink.toFlowSubscriber());
                      return sink.writableFinished();
                    })),
            plain("pipeFrom, " + medium, writing(medium, (source, sink) -> sink.pipeFrom(source))),
            plain(
                "LoopFlux.write, " + medium,
                (rig, source, probe) ->
                    LoopFlux.write(source, rig.loop(), medium.sink(rig, probe::registerOnNext))
                            .subscribe(null, probe::registerOnError, probe::registerOnComplete)
                        ::dispose),
            plain(
                "LoopFlowable.write, " + medium,
                (rig, source, probe) ->
                    LoopFlowable.write(source, rig.loop(), medium.sink(rig, probe::registerOnNext))
                            .subscribe(probe::registerOnComplete, probe::registerOnError)
                        ::dispose))
        .flatMap(subjects -> subjects);
  }

  private static Stream<Subject> ofOperator(Operator operator) {
    return plain(
        operator.toString(),
        (rig, source, probe) ->
            Flux.from(operator.apply(rig.loop(), source))
                    .subscribe(
                        probe::registerOnNext, probe::registerOnError, probe::registerOnComplete)
                ::dispose);
  }

  private static Use writing(
      Medium medium,
      BiFunction<Publisher<ByteBuffer>, WritableStream<ByteBuffer>, Promise<Void>> connect) {
    return (rig, source, probe) -> {
      ThrowingSupplier<WritableStream<ByteBuffer>> open = medium.sink(rig, probe::registerOnNext);
      return rig.make(
          () -> {
            WritableStream<ByteBuffer> sink = open.get();
            return watch(rig, sink, connect.apply(source, sink), probe);
          });
    };
  }

  private static Use reading(Function<Publisher<ByteBuffer>, ReadableStream<ByteBuffer>> wrap) {
    return (rig, source, probe) ->
        rig.make(
            () -> {
              ReadableStream<ByteBuffer> stream = wrap.apply(source);
              stream.onData(probe::registerOnNext);
              return watch(rig, stream, stream.finished(), probe);
            });
  }

  private static Use promising(Function<Publisher<ByteBuffer>, Promise<ByteBuffer>> wrap) {
    return (rig, source, probe) ->
        rig.make(
            () -> {
              wrap.apply(source).whenSettled(value -> {}, probe::registerOnError);
              return () -> {};
            });
  }

  private static Runnable watch(
      Rig rig, LoopStream stream, Promise<Void> outcome, SubscriberProbe<ByteBuffer> probe) {
    outcome.whenSettled(done -> probe.registerOnComplete(), probe::registerOnError);
    return () -> rig.loop().execute(stream::destroy);
  }

  private static Stream<Subject> plain(String name, Use use) {
    return Stream.of(blackBox(name, use), whiteBox(name, use));
  }

  private static Stream<Subject> flow(String name, Use use) {
    return Stream.of(flowBlackBox(name, use), flowWhiteBox(name, use));
  }

  private static Subject blackBox(String name, Use use) {
    return new Subject(
        name + ", black box",
        BLACK_BOX_SUBSCRIBER,
        rig ->
            new SubscriberBlackboxVerification<ByteBuffer>(rig.env) {
              @Override
              public Subscriber<ByteBuffer> createSubscriber() {
                return catchSubscriber(rig, use, UNWATCHED);
              }

              @Override
              public ByteBuffer createElement(int index) {
                return Medium.element(index);
              }
            });
  }

  private static Subject flowBlackBox(String name, Use use) {
    return new Subject(
        name + ", black box",
        BLACK_BOX_SUBSCRIBER,
        rig ->
            new FlowSubscriberBlackboxVerification<ByteBuffer>(rig.env) {
              @Override
              public Flow.Subscriber<ByteBuffer> createFlowSubscriber() {
                return toFlowSubscriber(catchSubscriber(rig, use, UNWATCHED));
              }

              @Override
              public ByteBuffer createElement(int index) {
                return Medium.element(index);
              }
            });
  }

  private static Subject whiteBox(String name, Use use) {
    return new Subject(
        name + ", white box",
        WHITE_BOX_SUBSCRIBER,
        rig ->
            new SubscriberWhiteboxVerification<ByteBuffer>(rig.env) {
              @Override
              public Subscriber<ByteBuffer> createSubscriber(
                  WhiteboxSubscriberProbe<ByteBuffer> probe) {
                return catchSubscriber(rig, use, probe);
              }

              @Override
              public ByteBuffer createElement(int index) {
                return Medium.element(index);
              }
            });
  }

  private static Subject flowWhiteBox(String name, Use use) {
    return new Subject(
        name + ", white box",
        WHITE_BOX_SUBSCRIBER,
        rig ->
            new FlowSubscriberWhiteboxVerification<ByteBuffer>(rig.env) {
              @Override
              protected Flow.Subscriber<ByteBuffer> createFlowSubscriber(
                  WhiteboxSubscriberProbe<ByteBuffer> probe) {
                return toFlowSubscriber(catchSubscriber(rig, use, probe));
              }

              @Override
              public ByteBuffer createElement(int index) {
                return Medium.element(index);
              }
            });
  }

  @SuppressWarnings("unchecked") // The TCK only passes buffers in.
  private static Subscriber<ByteBuffer> catchSubscriber(
      Rig rig, Use use, SubscriberProbe<ByteBuffer> probe) {
    CompletableFuture<Subscriber<? super ByteBuffer>> caught = new CompletableFuture<>();
    Runnable cancel = use.start(rig, caught::complete, probe);
    if (probe instanceof WhiteboxSubscriberProbe<ByteBuffer> whiteBox) {
      whiteBox.registerOnSubscribe(
          new SubscriberPuppet() {
            /** The subjects request by themselves, whatever they have room for. */
            @Override
            public void triggerRequest(long elements) {}

            @Override
            public void signalCancel() {
              cancel.run();
            }
          });
    }
    return (Subscriber<ByteBuffer>)
        caught.orTimeout(rig.env.defaultTimeoutMillis(), MILLISECONDS).join();
  }
}
