package io.phaseloop.fs;

import io.phaseloop.Lane;
import io.phaseloop.stream.HighWaterMark;
import io.phaseloop.stream.ReadableStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A {@link TreeCursor} as a stream, advanced in the pool a batch at a time. */
final class WalkStream extends ReadableStream<Stats> {
  private static final int ENTRIES_PER_TRIP = 128;

  private final Lane lane;
  private final TreeCursor cursor;
  private boolean fetching;

  WalkStream(Lane lane, Path root) {
    super(HighWaterMark.objects(ENTRIES_PER_TRIP));
    this.lane = lane;
    this.cursor = new TreeCursor(root);
  }

  @Override
  protected void doRead() {
    if (fetching) {
      return;
    }
    fetching = true;
    List<Stats> entries = new ArrayList<>();
    lane.submit(() -> fetch(entries))
        .whenSettled(
            more -> {
              boolean wanted = false;
              for (Stats entry : entries) {
                wanted = push(entry);
              }
              fetching = false;
              if (!more) {
                pushEnd();
              } else if (wanted) {
                doRead();
              }
            },
            error -> {
              entries.forEach(this::push);
              pushError(error);
            });
  }

  private boolean fetch(List<Stats> entries) throws Exception {
    while (entries.size() < ENTRIES_PER_TRIP) {
      Stats entry = cursor.next();
      if (entry == null) {
        return false;
      }
      entries.add(entry);
    }
    return true;
  }
}
