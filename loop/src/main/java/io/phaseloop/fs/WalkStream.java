package io.phaseloop.fs;

import io.phaseloop.Lane;
import io.phaseloop.SystemException;
import io.phaseloop.ThrowingConsumer;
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
  private final ThrowingConsumer<? super SystemException> onUnreadable;
  private boolean fetching;

  WalkStream(Lane lane, Path root, ThrowingConsumer<? super SystemException> onUnreadable) {
    super(HighWaterMark.objects(ENTRIES_PER_TRIP));
    this.lane = lane;
    this.cursor = new TreeCursor(root);
    this.onUnreadable = onUnreadable;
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
            more -> goOn(pushAll(entries), more),
            error -> {
              boolean wanted = pushAll(entries);
              if (forgives(error)) {
                goOn(wanted, true);
              }
            });
  }

  /** Returns whether more is wanted. */
  private boolean pushAll(List<Stats> entries) {
    boolean wanted = true;
    for (Stats entry : entries) {
      wanted = push(entry);
    }
    return wanted;
  }

  private void goOn(boolean wanted, boolean more) {
    fetching = false;
    if (!more) {
      pushEnd();
    } else if (wanted && !isDestroyed()) {
      doRead();
    }
  }

  /** Passes an error to the user's handler, and returns whether the walk may go on. */
  private boolean forgives(Throwable error) {
    try {
      if (error instanceof SystemException unreadable && !isDestroyed()) {
        onUnreadable.accept(unreadable);
        return true;
      }
      pushError(error);
    } catch (Throwable thrown) {
      pushError(thrown);
    }
    return false;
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
