package io.phaseloop.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;

/** A publisher on a thread of its own that sends whatever is requested at once. */
@Timeout(value = 30, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class FastPublisherTest {
  /** The consumer pauses after every so many elements, mostly in the middle of a batch. */
  @ParameterizedTest
  @CsvSource({"1, 7", "3, 2", "16, 5", "256, 100", "256, 100000", "4096, 3001"})
  void allArrivesInOrderAndNoMoreThanTheMarkIsUnderWay(int mark, int pauseEvery) {
    int count = Math.min(200 * mark, 30_000);
    Counter publisher = new Counter(count);
    List<Integer> received = new ArrayList<>();
    AtomicLong mostUnderWay = new AtomicLong();

    Loop.run(
        loop -> {
          ReadableStream<Integer> stream =
              ReadableStream.from(publisher, HighWaterMark.objects(mark));
          stream.onData(
              element -> {
                received.add(element);
                mostUnderWay.accumulateAndGet(publisher.requested - received.size(), Math::max);
                if (received.size() % pauseEvery == 0) {
                  stream.pause();
                  loop.setImmediate(stream::resume);
                }
              });
        });

    assertThat(received).isEqualTo(IntStream.range(0, count).boxed().toList());
    assertThat(mostUnderWay).hasValueLessThanOrEqualTo(mark);
  }

  /**
   * It signals under the lock that a request needs, so no request can come while the bridge keeps
   * its thread in {@code onNext}.
   */
  private static final class Counter implements Publisher<Integer>, Subscription {
    private final int count;
    volatile long requested;

    Counter(int count) {
      this.count = count;
    }

    @Override
    public void subscribe(Subscriber<? super Integer> subscriber) {
      subscriber.onSubscribe(this);
      Thread thread = new Thread(() -> sendAll(subscriber));
      thread.setDaemon(true);
      thread.start();
    }

    private synchronized void sendAll(Subscriber<? super Integer> subscriber) {
      try {
        for (int next = 0; next < count; next++) {
          while (next == requested) {
            wait();
          }
          subscriber.onNext(next);
        }
        subscriber.onComplete();
      } catch (InterruptedException e) {
        subscriber.onError(e);
      }
    }

    @Override
    public synchronized void request(long n) {
      long before = requested;
      requested = before + n;
      notifyAll();
    }

    @Override
    public void cancel() {}
  }
}
