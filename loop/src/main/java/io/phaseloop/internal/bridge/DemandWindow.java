package io.phaseloop.internal.bridge;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.reactivestreams.Subscription;

/**
 * Turns room below a mark into {@code request(n)}. An element takes up room from its request until
 * the stream's consumer has it, wherever it is meanwhile.
 *
 * <p>A mark that counts objects is requested as it is. The weight of what a request will bring is
 * unknown, so under a mark that weighs, at most {@link #BATCH} elements are asked for at a time,
 * and only while there is room. So small a batch would crawl if each had to wait for the loop, so
 * the publisher's thread tops it up too.
 */
public final class DemandWindow {
  public static final int BATCH = 8;

  // The stream's high-water mark. The limit on weight counts only if it weighs.
  private final int mostChunks;
  private final boolean weighs;
  private final int mostWeight;

  /** The least that is worth a request while earlier ones are unanswered. */
  private final int step;

  /** Calls of {@link #topUp} not yet served. Whoever raises it from 0 serves them: rule 2.7. */
  private final AtomicInteger callers = new AtomicInteger();

  /** Written by the serving caller, with a release store before it requests. */
  private final AtomicLong requested = new AtomicLong();

  // Written by the publisher's thread, with release stores.
  private final AtomicLong received = new AtomicLong();
  private final AtomicLong receivedWeight = new AtomicLong();

  // Written by the loop, before it calls topUp.
  private final AtomicLong consumed = new AtomicLong();
  private final AtomicLong consumedWeight = new AtomicLong();

  /** What a {@code read(size)} waits for, which may be more than the mark. */
  private volatile int wantedWeight;

  public DemandWindow(int mostChunks, boolean weighs, int mostWeight) {
    this.mostChunks = mostChunks;
    this.weighs = weighs;
    this.mostWeight = mostWeight;
    this.step = Math.max(1, (weighs ? BATCH : mostChunks) / 2);
  }

  boolean weighs() {
    return weighs;
  }

  int step() {
    return step;
  }

  /** How many elements the publisher may still send. Its own thread only. */
  long outstanding() {
    return requested.get() - received.getPlain();
  }

  /** Counts an element. The publisher's thread only. */
  void receive(int weight) {
    received.setRelease(received.getPlain() + 1);
    if (weighs) {
      receivedWeight.setRelease(receivedWeight.getPlain() + weight);
    }
  }

  long received() {
    return received.get();
  }

  /** Read this before {@link #received()}: it then includes no element which that count lacks. */
  long receivedWeight() {
    return receivedWeight.get();
  }

  /** The totals that the consumer has taken so far. The loop only. */
  void consumed(long chunks, long weight, int wanted) {
    consumed.setRelease(chunks);
    consumedWeight.setRelease(weight);
    if (wanted != wantedWeight) {
      wantedWeight = wanted;
    }
  }

  /** Requests what there is room for. Any thread. */
  void topUp(Subscription subscription) {
    if (callers.getAndIncrement() != 0) {
      return;
    }
    int served = 1;
    do {
      long room = room();
      if (room > 0) {
        requested.setRelease(requested.get() + room);
        subscription.request(room);
      }
      served = callers.addAndGet(-served);
    } while (served != 0);
  }

  private long room() {
    long asked = requested.get();
    long unanswered = asked - received.get();
    long room = mostChunks - (asked - consumed.get());
    if (weighs) {
      long held = receivedWeight.get() - consumedWeight.get();
      if (held < wantedWeight) {
        room = BATCH;
      } else if (held >= Math.max(1, mostWeight)) {
        return 0;
      }
      room = Math.min(room, BATCH - unanswered);
    }
    return room >= step || unanswered == 0 ? room : 0;
  }
}
