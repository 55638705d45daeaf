package io.phaseloop.internal.bridge;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLongArray;
import org.reactivestreams.Subscription;

/**
 * Turns the room below a stream's high-water mark into {@code request(n)}. An element takes up room
 * from its request until the stream's consumer has it, wherever it is meanwhile.
 *
 * <p>If the mark counts objects, the room is the number to request. If it counts weight, such as
 * bytes, the weight of what a request will bring is unknown. Then at most {@link #BATCH} elements
 * are requested at a time, and only while there is room. Waiting for the loop after each such small
 * batch would be slow, so the publisher's thread also requests more.
 */
public final class DemandWindow {
  public static final int BATCH = 8;

  // Written by the publisher's thread for each element, and so kept a cache line from all else.
  private static final int RECEIVED = 7;
  private static final int RECEIVED_WEIGHT = 8;

  /** Written by the serving caller, before it requests. */
  private static final int REQUESTED = 16;

  // Written by the loop, before it calls topUp.
  private static final int CONSUMED = 17;
  private static final int CONSUMED_WEIGHT = 18;

  // The stream's high-water mark. The limit on weight counts only if it weighs.
  private final int mostChunks;
  private final boolean weighs;
  private final int mostWeight;

  /** The least that is worth a request while earlier ones are unanswered. */
  private final int step;

  /** Calls of {@link #topUp} not yet served. Whoever raises it from 0 serves them: rule 2.7. */
  private final AtomicInteger callers = new AtomicInteger();

  /** The totals so far, at the indexes above. They are written with release stores. */
  private final AtomicLongArray counts = new AtomicLongArray(CONSUMED_WEIGHT + 1);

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
    return counts.get(REQUESTED) - counts.getPlain(RECEIVED);
  }

  /** Whether the publisher may send more, and has been told so. Its own thread only. */
  boolean hasFreshDemand() {
    return outstanding() > 0 && callers.get() == 0;
  }

  /**
   * Whether a top-up may find room, given how many elements the loop has moved and the consumer has
   * taken. Unlike a top-up, it reads nothing that the publisher's thread keeps writing.
   */
  boolean mayHaveRoom(long moved, long consumed) {
    long asked = counts.get(REQUESTED);
    return weighs || asked == moved || mostChunks - (asked - consumed) >= step;
  }

  /** Counts an element. The publisher's thread only. */
  void receive(int weight) {
    counts.setRelease(RECEIVED, counts.getPlain(RECEIVED) + 1);
    if (weighs) {
      counts.setRelease(RECEIVED_WEIGHT, counts.getPlain(RECEIVED_WEIGHT) + weight);
    }
  }

  long received() {
    return counts.get(RECEIVED);
  }

  /** Read this before {@link #received()}: it then includes no element which that count lacks. */
  long receivedWeight() {
    return counts.get(RECEIVED_WEIGHT);
  }

  /** The totals that the consumer has taken so far. The loop only. */
  void consumed(long chunks, long weight, int wanted) {
    counts.setRelease(CONSUMED, chunks);
    counts.setRelease(CONSUMED_WEIGHT, weight);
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
        counts.setRelease(REQUESTED, counts.get(REQUESTED) + room);
        subscription.request(room);
      }
      served = callers.addAndGet(-served);
    } while (served != 0);
  }

  private long room() {
    long asked = counts.get(REQUESTED);
    long unanswered = asked - counts.get(RECEIVED);
    long room = mostChunks - (asked - counts.get(CONSUMED));
    if (weighs) {
      long held = counts.get(RECEIVED_WEIGHT) - counts.get(CONSUMED_WEIGHT);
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
