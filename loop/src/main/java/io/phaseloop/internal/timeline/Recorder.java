package io.phaseloop.internal.timeline;

import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.LiveLoops;
import io.phaseloop.internal.pool.Job;
import io.phaseloop.internal.pool.JobProbe;
import io.phaseloop.internal.timeline.Recording.Strand;
import io.phaseloop.internal.watch.CallbackNames;
import io.phaseloop.internal.watch.Watchdog;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Gives each thread a track, and shares a bounded number of events among them. When one thread
 * finds none left, the recording ends for all, so that no thread looks idle only because it could
 * not record. Thread-safe; a thread takes the lock once for each chunk of events.
 */
public final class Recorder {
  /** Puts {@code cpu-2} before {@code cpu-10}. */
  private static final Comparator<String> BY_NUMBER =
      Comparator.<String, String>comparing(name -> name.replaceFirst("(?<!\\d)\\d++\\z", ""))
          .thenComparingInt(String::length)
          .thenComparing(Comparator.naturalOrder());

  private final long originNanos = System.nanoTime();
  private final int capacity;
  private final LiveLoops.Observer newcomers = this::changed;
  private final PoolTracker pool = new PoolTracker();

  // Guarded by this object.
  private final Set<Engine> followed = new HashSet<>();
  private final List<LoopTracker> loops = new ArrayList<>();
  private int room;
  private long leadNanos;
  private @Nullable Recording result;

  private Recorder(int capacity) {
    this.capacity = capacity;
    this.room = capacity;
  }

  /** Records these loops, and the jobs of these pool lanes. */
  public static Recorder of(Collection<Engine> engines, Set<?> lanes, int capacity) {
    Recorder recorder = new Recorder(capacity);
    recorder.pool.start(lanes::contains);
    engines.forEach(recorder::follow);
    return recorder.started();
  }

  /** Records every loop and pool, also those that start later. */
  public static Recorder ofAll(int capacity) {
    Recorder recorder = new Recorder(capacity);
    // Under the lock, so that the recording cannot fill up and stop before its observer is added.
    synchronized (recorder) {
      recorder.pool.start(lane -> true);
      LiveLoops.observe(recorder.newcomers);
    }
    return recorder.started();
  }

  /** Setting up may load classes for a long while, which would be a blank in every lane. */
  private synchronized Recorder started() {
    leadNanos = System.nanoTime() - originNanos;
    return this;
  }

  /** Ends the recording, unless it has ended. */
  public Recording stop() {
    return finish(false);
  }

  public synchronized boolean isFull() {
    return result != null && result.isFull();
  }

  private synchronized void changed(Engine engine) {
    if (LiveLoops.contains(engine)) {
      follow(engine);
    } else {
      followed.remove(engine);
    }
  }

  private synchronized void follow(Engine engine) {
    if (result == null && followed.add(engine)) {
      LoopTracker tracker = new LoopTracker(engine, track(engine.name(), true));
      loops.add(tracker);
      Watchdog.shared().observe(tracker);
      engine.probes().attach(tracker);
    }
  }

  private Track track(String name, boolean isLoop) {
    return new Track(name, isLoop, originNanos, this::take);
  }

  private synchronized int take(int events) {
    if (room == 0) {
      finish(true);
    }
    int granted = Math.min(events, room);
    room -= granted;
    return granted;
  }

  private synchronized Recording finish(boolean isFull) {
    if (result == null) {
      long endNanos = System.nanoTime() - originNanos - leadNanos;
      room = 0;
      LiveLoops.ignore(newcomers);
      followed.clear();
      List<Strand> strands = pool.stop();
      for (LoopTracker loop : loops) {
        loop.stop();
        strands.add(loop.strand(leadNanos));
      }
      strands.sort(
          Comparator.<Strand, Boolean>comparing(strand -> !strand.track().isLoop)
              .thenComparing(strand -> strand.track().name, BY_NUMBER));
      result = new Recording(List.copyOf(strands), 0, endNanos, capacity, isFull);
    }
    return result;
  }

  private final class PoolTracker extends JobProbe {
    /**
     * By thread id, since holding a Thread would keep users' objects alive. A thread serves one
     * lane.
     */
    private final Map<Long, Track> tracks = new ConcurrentHashMap<>();

    private volatile Predicate<@Nullable Object> wanted = lane -> false;

    void start(Predicate<@Nullable Object> lanes) {
      wanted = lanes;
      attach();
    }

    List<Strand> stop() {
      detach();
      wanted = lane -> false;
      List<Strand> strands = new ArrayList<>();
      tracks
          .values()
          .forEach(
              track -> strands.add(new Strand(track, track.size(), null, 0, leadNanos, List.of())));
      tracks.clear();
      return strands;
    }

    @Override
    protected void begin(@Nullable Object lane, Job job) {
      if (wanted.test(lane)) {
        Thread thread = Thread.currentThread();
        Track track = tracks.computeIfAbsent(thread.getId(), id -> track(thread.getName(), false));
        String name = CallbackNames.of(job);
        track.add(System.nanoTime(), Span.Activity.JOB.beginCode(), name);
        LoopTracker.noteSubmission(track, job);
      }
    }

    @Override
    protected void end() {
      Track track = tracks.get(Thread.currentThread().getId());
      if (track != null) {
        track.add(Track.END);
      }
    }
  }
}
