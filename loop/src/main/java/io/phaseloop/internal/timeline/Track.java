package io.phaseloop.internal.timeline;

import io.phaseloop.internal.util.VarHandles;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * One thread's events, in chunks whose room it gets from the recorder. An event is a time, a code
 * and perhaps a name, so it refers to no object of the user's. That thread appends; any other may
 * read as many as {@link #size()} has told it.
 */
final class Track {
  // The codes. To PHASE a stage is added, and to BEGIN the ordinal of a Span.Activity.
  static final int END = 0;
  static final int SLEEP = 1;
  static final int WAKE = 2;
  static final int EXIT = 3;

  /** Follows the beginning of a job or of its outcome. Its time is that of the submission. */
  static final int SUBMITTED = 4;

  static final int PHASE = 16;
  static final int BEGIN = 32;

  private static final int CODE_BITS = 6;

  /** Chunks start small, since a pool may have a thousand threads with one job each. */
  private static final int SMALLEST_CHUNK = 8;

  private static final int LARGEST_CHUNK = 2048;
  private static final VarHandle SIZE =
      VarHandles.handle(MethodHandles.lookup(), "size", int.class);

  /** Takes events in their order. Times count from the origin. */
  interface Reader {
    void event(long nanos, int code, @Nullable String name);
  }

  /** Grants room for up to so many events, and none once the recording is full. */
  interface Room {
    int take(int events);
  }

  final String name;
  final boolean isLoop;
  final long originNanos;

  private final Room room;
  private final Chunk first = new Chunk(0);
  private Chunk last = first;
  private int used;
  private int written;

  /** Its release store publishes the events and the links between their chunks. */
  private volatile int size;

  Track(String name, boolean isLoop, long originNanos, Room room) {
    this.name = name;
    this.isLoop = isLoop;
    this.originNanos = originNanos;
    this.room = room;
  }

  void add(int code) {
    add(System.nanoTime(), code, null);
  }

  void add(long nanoTime, int code, @Nullable String label) {
    if (used == last.events.length && !grow()) {
      return;
    }
    Chunk chunk = last;
    chunk.events[used] = ((nanoTime - originNanos) << CODE_BITS) | code;
    if (label != null) {
      chunk.names[used] = label;
    }
    used++;
    SIZE.setRelease(this, ++written);
  }

  int size() {
    return size;
  }

  void read(int count, Reader reader) {
    int left = count;
    for (Chunk chunk = first; left > 0 && chunk != null; chunk = chunk.next) {
      for (int i = 0; left > 0 && i < chunk.events.length; i++, left--) {
        long event = chunk.events[i];
        reader.event(event >> CODE_BITS, (int) event & ((1 << CODE_BITS) - 1), chunk.names[i]);
      }
    }
  }

  private boolean grow() {
    int granted = room.take(Math.min(Math.max(written / 4, SMALLEST_CHUNK), LARGEST_CHUNK));
    if (granted == 0) {
      return false;
    }
    Chunk chunk = new Chunk(granted);
    last.next = chunk;
    last = chunk;
    used = 0;
    return true;
  }

  private static final class Chunk {
    final long[] events;
    final @Nullable String[] names;
    @Nullable Chunk next;

    Chunk(int length) {
      events = new long[length];
      names = new String[length];
    }
  }
}
