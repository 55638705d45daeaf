package io.phaseloop.monitor;

import static java.util.Objects.requireNonNull;

import io.phaseloop.Lane;
import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.support.Engines;
import io.phaseloop.internal.timeline.Recorder;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Records a {@link Timeline}: the phases, callbacks, ticks and microtasks of loops, and every job
 * of their pools, in real time whatever a loop's clock. Any thread may start and stop it, and a
 * loop may have several. It neither wakes a loop nor keeps one alive.
 *
 * <p>It begins with each thread's next callback or job. The buffer grows as needed, by 12 bytes an
 * event in a heap under 32 GiB; a callback takes two events, and a change of phase one. Once the
 * buffer is full the recording ends by itself, keeps what it has, and costs the loops nothing more.
 */
public final class TimelineRecorder implements AutoCloseable {
  private static final int USUAL_CAPACITY = 1_000_000;

  private final Recorder recorder;

  private TimelineRecorder(Recorder recorder) {
    this.recorder = recorder;
  }

  /** Records up to a million events of a loop and its pool. */
  public static TimelineRecorder start(Loop loop) {
    return start(List.of(requireNonNull(loop, "loop must not be null")), USUAL_CAPACITY);
  }

  /** Records up to a million events of a group's loops and their pool. */
  public static TimelineRecorder start(LoopGroup loops) {
    return start(requireNonNull(loops, "loops must not be null").loops(), USUAL_CAPACITY);
  }

  /** Records these loops and their pools, up to a number of events for all together. */
  public static TimelineRecorder start(Collection<Loop> loops, int capacity) {
    if (requireNonNull(loops, "loops must not be null").isEmpty()) {
      throw new IllegalArgumentException("loops must not be empty. For every loop, use startAll");
    }
    List<Engine> engines = loops.stream().map(Engines::of).toList();
    Set<Lane> lanes = new HashSet<>();
    loops.forEach(loop -> lanes.addAll(loop.pool().lanes()));
    return new TimelineRecorder(Recorder.of(engines, lanes, checked(capacity)));
  }

  /**
   * Records up to a million events of every loop and pool in the JVM, also those that start later.
   * That takes in the loops behind the shared schedulers and Spring Boot.
   */
  public static TimelineRecorder startAll() {
    return startAll(USUAL_CAPACITY);
  }

  /** Like {@link #startAll()}, up to this number of events. */
  public static TimelineRecorder startAll(int capacity) {
    return new TimelineRecorder(Recorder.ofAll(checked(capacity)));
  }

  /** Whether the recording has ended for lack of room. */
  public boolean isFull() {
    return recorder.isFull();
  }

  /**
   * Ends the recording without waiting for any loop, and lets go of them. What is running is kept
   * as far as it has come. A second call gives the same recording.
   */
  public Timeline stop() {
    return new Timeline(recorder.stop());
  }

  /** Ends the recording, which {@link #stop()} still gives. */
  @Override
  public void close() {
    recorder.stop();
  }

  private static int checked(int capacity) {
    if (capacity < 1) {
      throw new IllegalArgumentException("capacity must be at least 1 event, not " + capacity);
    }
    return capacity;
  }
}
