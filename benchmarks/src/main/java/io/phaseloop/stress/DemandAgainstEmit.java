package io.phaseloop.stress;

import static java.util.Objects.requireNonNull;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.phaseloop.Loop;
import io.phaseloop.stream.HighWaterMark;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.stream.WritableStream;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.L_Result;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;
import reactor.core.publisher.Operators;

/** The bridge to Reactive Streams: another thread signals while the loop moves elements. */
public final class DemandAgainstEmit {
  private DemandAgainstEmit() {}

  /** A request comes as the loop finds that demand has run out. */
  @JCStressTest
  @Outcome(
      id = "received 2, complete 1",
      expect = ACCEPTABLE,
      desc = "The loop saw the request, or was told of it")
  @Outcome(expect = FORBIDDEN, desc = "The request was lost")
  @State
  public static class Request {
    private final Race race = new Race();
    private final Probe probe = new Probe(1, race::mark);

    @Actor
    public void loop() {
      race.runToMark(
          Loop.builder(),
          loop -> ReadableStream.from(List.of(1, 2)).toPublisher().subscribe(probe));
    }

    @Actor
    public void rival() {
      race.rival(loop -> probe.subscription().request(2));
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = race.outcome("received " + probe.received + ", complete " + probe.endings);
    }
  }

  /** A cancel comes as the loop emits the last element that was asked for, and stops. */
  @JCStressTest
  @Outcome(
      id = "closed 1, endings 0, lost 0",
      expect = ACCEPTABLE,
      desc = "The source is closed, quietly")
  @Outcome(expect = FORBIDDEN, desc = "The source stayed open, or an element went nowhere")
  @State
  public static class Cancel {
    private final Race race = new Race();
    private final Probe probe = new Probe(3, race::mark);
    private int made;
    private int discarded;
    private int closes;

    @Actor
    public void loop() {
      race.runToMark(
          Loop.builder(),
          loop -> {
            ReadableStream<Integer> source =
                new ReadableStream<>(HighWaterMark.objects(2)) {
                  @Override
                  protected void doRead() {
                    push(++made);
                  }
                };
            source.onDiscard(chunk -> discarded++);
            source.onClose(() -> closes++);
            source.toPublisher().subscribe(probe);
          });
    }

    @Actor
    public void rival() {
      race.rival(loop -> probe.subscription().cancel());
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 =
          race.outcome(
              "closed %d, endings %d, lost %d"
                  .formatted(closes, probe.endings, made - probe.received - discarded));
    }
  }

  /**
   * The other direction: a publisher's elements and its end come as the loop stops looking for
   * more.
   */
  @JCStressTest
  @Outcome(
      id = "received 2",
      expect = ACCEPTABLE,
      desc = "The loop saw each signal, or was told of it")
  @Outcome(expect = FORBIDDEN, desc = "A signal was lost")
  @State
  public static class Supply {
    private final Race race = new Race();
    private @Nullable Subscriber<Integer> sink;
    private final AtomicInteger received = new AtomicInteger();

    @Actor
    public void loop() {
      race.run(
          loop -> {
            Subscriber<Integer> made =
                WritableStream.<Integer>of(chunk -> received.incrementAndGet()).toSubscriber();
            made.onSubscribe(Operators.emptySubscription());
            sink = made;
          });
    }

    @Actor
    public void rival() {
      race.rival(
          loop -> {
            for (int sent = 1; sent <= 2; sent++) {
              requireNonNull(sink).onNext(sent);
              int expected = sent;
              race.awaitLoop(() -> received.get() == expected);
            }
            requireNonNull(sink).onComplete();
          });
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = race.outcome("received " + received);
    }
  }

  /** The last requested elements come as the loop decides whether to request more. */
  @JCStressTest
  @Outcome(id = "received 9", expect = ACCEPTABLE, desc = "The loop asked again each time")
  @Outcome(expect = FORBIDDEN, desc = "The publisher was left without demand")
  @State
  public static class Refill implements Subscription {
    private final Race race = new Race();
    private final AtomicLong requested = new AtomicLong();
    private @Nullable Subscriber<? super Integer> sink;
    private int received;

    @Actor
    public void loop() {
      race.run(
          loop -> {
            Publisher<Integer> publisher = subscriber -> sink = subscriber;
            ReadableStream.from(publisher, HighWaterMark.objects(4)).onData(chunk -> received++);
            requireNonNull(sink).onSubscribe(this);
          });
    }

    @Actor
    public void rival() {
      race.rival(
          loop -> {
            for (int sent = 0; sent < 9; sent++) {
              int before = sent;
              race.awaitLoop(() -> requested.get() > before);
              requireNonNull(sink).onNext(sent);
            }
            requireNonNull(sink).onComplete();
          });
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = race.outcome("received " + received);
    }

    @Override
    public void request(long n) {
      requested.addAndGet(n);
    }

    @Override
    public void cancel() {}
  }

  /** Asks for some elements, and calls back on the first. Signals come on the loop. */
  private static final class Probe implements Subscriber<Integer> {
    private final int demand;
    private final Runnable onFirst;
    private @Nullable Subscription subscription;
    int received;
    int endings;

    Probe(int demand, Runnable onFirst) {
      this.demand = demand;
      this.onFirst = onFirst;
    }

    Subscription subscription() {
      return requireNonNull(subscription);
    }

    @Override
    public void onSubscribe(Subscription given) {
      subscription = given;
      given.request(demand);
    }

    @Override
    public void onNext(Integer element) {
      if (++received == 1) {
        onFirst.run();
      }
    }

    @Override
    public void onError(Throwable error) {
      endings++;
    }

    @Override
    public void onComplete() {
      endings++;
    }
  }
}
