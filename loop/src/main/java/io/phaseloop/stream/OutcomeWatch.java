package io.phaseloop.stream;

import io.phaseloop.Promise;
import io.phaseloop.Resolvers;
import io.phaseloop.internal.util.MemberList;
import org.jspecify.annotations.Nullable;

/**
 * Waits for the outcome of a stream, or of one side of it: Node's {@code finished}. It waits for
 * the close too, since closing can fail, unless the other side keeps the stream open.
 */
final class OutcomeWatch {
  /** What must have happened for the outcome to be a success. */
  enum Goal {
    READ_SIDE,
    WRITE_SIDE,
    BOTH_SIDES,
    /** Only the close, whatever its cause. */
    CLOSE
  }

  private final AbstractStream stream;
  private final Goal goal;
  private final Callback callback;
  private MemberList.@Nullable Entry<OutcomeWatch> entry;
  private boolean takesError;

  /** The callback runs once, never inside this call. */
  OutcomeWatch(AbstractStream stream, Goal goal, Callback callback) {
    this.stream = stream;
    this.goal = goal;
    this.callback = callback;
    this.entry = stream.addWatch(this);
    if (isDecided()) {
      stream.engine.nextTick(this::check);
    }
  }

  static Promise<Void> promise(AbstractStream stream, Goal goal) {
    Resolvers<Void> outcome = Promise.withResolvers();
    new OutcomeWatch(stream, goal, error -> settle(outcome, error)).takeError();
    return outcome.promise();
  }

  static void settle(Resolvers<Void> outcome, @Nullable Throwable error) {
    if (error == null) {
      outcome.resolve(null);
    } else {
      outcome.reject(error);
    }
  }

  /** Makes the stream's error count as handled while this waits. */
  void takeError() {
    takesError = true;
    stream.errorTakers++;
  }

  void cancel() {
    if (entry != null) {
      entry.remove();
      entry = null;
      stream.errorTakers -= takesError ? 1 : 0;
    }
  }

  void check() {
    if (entry != null && isDecided()) {
      cancel();
      callback.done(failure());
    }
  }

  private boolean isDecided() {
    return stream.isClosed() || (!stream.isDestroyed() && isReached());
  }

  private @Nullable Throwable failure() {
    if (goal == Goal.CLOSE) {
      return null;
    }
    Throwable error = stream.error();
    return error != null || isReached() ? error : StreamException.prematureClose();
  }

  private boolean isReached() {
    return switch (goal) {
      case READ_SIDE -> stream.isReadDone();
      case WRITE_SIDE -> stream.isWriteDone();
      case BOTH_SIDES -> stream.isReadDone() && stream.isWriteDone();
      case CLOSE -> false;
    };
  }
}
