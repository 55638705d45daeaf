package io.phaseloop.internal.bridge;

import static java.util.Objects.requireNonNull;

import io.phaseloop.internal.engine.BatchingPause;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Handle;
import io.phaseloop.internal.handoff.LoopTask;
import java.lang.invoke.VarHandle;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.jctools.queues.varhandle.SpscUnboundedVarHandleArrayQueue;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;

/**
 * A subscriber that feeds a stream. The subscriber's methods are for the publisher, on any thread;
 * the rest belongs to the loop.
 *
 * <p>An element that is signalled on the loop goes straight into the stream. From another thread it
 * is queued, and one task moves all that has gathered. The queue is only a hand-off: elements wait
 * for the consumer in the stream's own buffer, and {@link DemandWindow} bounds the two together.
 */
public abstract class StreamSubscriber<T> extends Handle implements Subscriber<T> {
  /** After this many elements the loop gets a turn, or an eager publisher would starve it. */
  static final int SLICE = 1024;

  /** What the fastest publishers take. A pause must end before one could use up its demand. */
  private static final long NANOS_PER_ELEMENT = 8;

  /** Less than the wake-up that an element waits for when the consumer's thread sleeps. */
  private static final long LONGEST_PAUSE_NANOS = 10_000;

  private static final int QUEUE_SEGMENT = 512;
  private static final Object COMPLETE = new Object();

  /** Takes the place of a subscription that is over. */
  private static final Subscription NONE =
      new Subscription() {
        @Override
        public void request(long n) {}

        @Override
        public void cancel() {}
      };

  private final Engine engine;
  private final DemandWindow window;
  private final Mover mover = new Mover();
  private final PublisherSpin spin = new PublisherSpin();

  private final AtomicReference<@Nullable Subscription> subscription = new AtomicReference<>();

  /** {@link #COMPLETE} or an error. It is set after the last element is queued. */
  private final AtomicReference<@Nullable Object> terminal = new AtomicReference<>();

  /** Whoever sets it may take from the queue, and passes that right to {@link #mover}. */
  private final AtomicBoolean moving = new AtomicBoolean();

  /** Made by the publisher's thread on first need. */
  private volatile @Nullable Queue<T> queue;

  protected StreamSubscriber(Engine engine, DemandWindow window) {
    super(engine);
    this.engine = engine;
    this.window = window;
  }

  /** The element as the stream may keep it: itself, or a copy. Any thread. */
  protected abstract T keep(T element);

  /** The chunk's weight against the stream's high-water mark. Any thread. */
  protected abstract int weigh(T chunk);

  /** Lets go of a chunk that the stream will never get. Any thread. */
  protected abstract void discard(T chunk);

  /** Fails the stream at once, or reports the error if the stream is past failing. */
  protected abstract void fail(Throwable error);

  /** The error for a publisher that sends more than was requested. Any thread. */
  protected abstract Throwable demandExceeded(long requested);

  /** Gives the stream a chunk, or discards it if the stream takes no more. */
  protected abstract void deliver(T chunk);

  /** Ends the stream; with an error, fails it. */
  protected abstract void terminate(@Nullable Throwable error);

  /** How many chunks the stream holds. */
  protected abstract int heldChunks();

  protected abstract long heldWeight();

  /** The weight that the stream must be allowed to hold, even above its mark. */
  protected int wantedWeight() {
    return 0;
  }

  @Override
  public final void onSubscribe(Subscription given) {
    requireNonNull(given, "subscription must not be null (rule 2.13)");
    if (!subscription.compareAndSet(null, given)) {
      given.cancel();
    } else if (engine.inLoop()) {
      mover.refill();
    } else {
      wake();
    }
  }

  @Override
  public final void onNext(T element) {
    requireNonNull(element, "element must not be null (rule 2.13)");
    long outstanding = window.outstanding();
    if (outstanding <= 0 || terminal.getPlain() != null) {
      refuse(element);
      return;
    }
    T chunk = keep(element);
    int weight;
    try {
      weight = weigh(chunk);
    } catch (Throwable thrown) {
      abort(thrown);
      refuse(element);
      return;
    }
    if (engine.inLoop() && mover.isCaughtUp()) {
      window.receive(weight);
      mover.moveDirectly(chunk, weight, outstanding - 1);
      return;
    }
    queue().offer(chunk);
    window.receive(weight);
    wake();
    if (window.weighs()) {
      if (outstanding - 1 <= window.step() && !engine.inLoop()) {
        topUp();
      }
    } else if (outstanding == 1 && !engine.inLoop()) {
      spin.awaitDemand(window);
    }
  }

  @Override
  public final void onError(Throwable error) {
    end(requireNonNull(error, "error must not be null (rule 2.13)"));
  }

  @Override
  public final void onComplete() {
    end(COMPLETE);
  }

  public final void subscribeTo(Publisher<? extends T> publisher) {
    try {
      publisher.subscribe(this);
    } catch (Throwable thrown) {
      fail(thrown);
    }
  }

  /** The stream wants elements. Nothing is requested before the first call. */
  public final void demand() {
    mover.demanded = true;
    mover.refill();
  }

  /** The stream takes no more. */
  public final void close() {
    mover.terminated = true;
    release();
    cancel();
  }

  @Override
  public final String describe() {
    return "wait for the publisher that feeds a stream";
  }

  private void cancel() {
    Subscription current = subscription.getAndSet(NONE);
    if (current != null) {
      current.cancel();
    }
  }

  private void end(Object outcome) {
    subscription.set(NONE);
    if (!terminal.compareAndSet(null, outcome)) {
      return;
    }
    if (engine.inLoop() && mover.isCaughtUp()) {
      mover.finish(outcome);
    } else {
      wake();
    }
  }

  /** Fails the stream from our side. */
  private void abort(Throwable error) {
    cancel();
    end(error);
  }

  private void refuse(T element) {
    if (terminal.get() == null) {
      abort(demandExceeded(window.received()));
    }
    // Not queued, since such a publisher could fill the heap while the loop is busy.
    discard(element);
  }

  private void topUp() {
    Subscription current = subscription.get();
    if (current != null) {
      try {
        window.topUp(current);
      } catch (Throwable thrown) {
        abort(thrown);
      }
    }
  }

  private Queue<T> queue() {
    Queue<T> existing = queue;
    if (existing == null) {
      existing = new SpscUnboundedVarHandleArrayQueue<>(QUEUE_SEGMENT);
      queue = existing;
    }
    return existing;
  }

  /**
   * Queues the mover, unless it is queued or running. The publisher's thread publishes an element
   * and then reads {@link #moving}; the mover clears that flag and then looks for elements once
   * more. With the fence, one of the two always sees the other.
   */
  private void wake() {
    VarHandle.fullFence();
    if (!moving.get() && moving.compareAndSet(false, true) && !engine.tryExecute(mover)) {
      mover.abandon();
    }
  }

  /** The loop's half. */
  private final class Mover extends LoopTask {
    boolean demanded;
    boolean terminated;
    private long moved;
    private long movedWeight;
    private long sliceEnd = SLICE;

    /** Whether the last run found elements too, so that they are coming as fast as it looks. */
    private boolean isRerun;

    private @Nullable BatchingPause pause;

    boolean isCaughtUp() {
      return moved == window.received();
    }

    void moveDirectly(T chunk, int weight, long outstanding) {
      moved++;
      movedWeight += weight;
      move(chunk);
      // A publisher on the loop answers a request at once, so it can be asked later than one on
      // another thread.
      if (outstanding == 0 || outstanding == window.step() / 2) {
        refill();
      }
    }

    @Override
    public void run() {
      long before = moved;
      sliceEnd = moved + SLICE;
      if (moveQueued()) {
        // Run again without clearing the flag, so that a busy publisher need not wake the loop.
        refill();
        if (isRerun && moved - before < window.step() / 2) {
          pauseForBatch();
        }
        isRerun = true;
        if (!engine.tryExecute(this)) {
          abandon();
        }
        return;
      }
      isRerun = false;
      moving.set(false);
      Object outcome = terminal.get();
      if (!isCaughtUp()) {
        wake();
      } else if (outcome != null) {
        finish(outcome);
      } else {
        refill();
      }
    }

    /** The loop has ended. Any thread that holds the flag. */
    @Override
    protected void abandon() {
      cancel();
      Queue<T> left;
      do {
        left = queue;
        for (T chunk; left != null && (chunk = left.poll()) != null; ) {
          discard(chunk);
        }
        moving.set(false);
        left = queue;
      } while (left != null && !left.isEmpty() && moving.compareAndSet(false, true));
    }

    void refill() {
      if (!demanded || terminated) {
        return;
      }
      if (moved >= sliceEnd) {
        wake();
        return;
      }
      long consumed = moved - heldChunks();
      if (window.mayHaveRoom(moved, consumed)) {
        window.consumed(consumed, movedWeight - heldWeight(), wantedWeight());
        topUp();
      }
    }

    void finish(Object outcome) {
      if (!terminated) {
        terminated = true;
        release();
        terminate(outcome instanceof Throwable error ? error : null);
      }
    }

    /**
     * Right behind a fast publisher, the two threads would fight over each element's cache line.
     */
    private void pauseForBatch() {
      if (pause == null) {
        pause = new BatchingPause(Math.min(window.step() * NANOS_PER_ELEMENT, LONGEST_PAUSE_NANOS));
      }
      pause.pauseForMore(() -> (int) (window.received() - moved));
    }

    private boolean moveQueued() {
      long weight = window.receivedWeight();
      long count = window.received() - moved;
      Queue<T> source = queue;
      if (count == 0 || source == null) {
        movedWeight = Math.max(movedWeight, weight);
        return false;
      }
      // Room is handed back in steps, so that the publisher works while the consumer does.
      long step = window.weighs() ? count : window.step();
      while (count > 0) {
        long batch = Math.min(count, step);
        if (!moveBatch(source, batch)) {
          return false;
        }
        count -= batch;
        if (count > 0) {
          refill();
        }
      }
      movedWeight = Math.max(movedWeight, weight);
      return true;
    }

    /**
     * Counts the batch only at its end, because this object may share a cache line with what the
     * publisher's thread reads for each element. Meanwhile a refill sees less room than there is.
     * Returns false if the loop is ending, and the rest was discarded.
     */
    private boolean moveBatch(Queue<T> source, long size) {
      long count = 0;
      for (T chunk; count < size && (chunk = source.poll()) != null; count++) {
        move(chunk);
      }
      moved += count;
      return count == size;
    }

    private void move(T chunk) {
      try {
        deliver(chunk);
      } catch (Throwable thrown) {
        fail(thrown);
      }
    }
  }
}
