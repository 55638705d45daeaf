package io.phaseloop.stream;

/** The states of a {@link ReadSide}. Each of these changes independently of the others. */
final class ReadState {
  private ReadState() {}

  /** Whether chunks go to the consumers as they come: Node's {@code readableFlowing}. */
  enum Flow {
    /** Nobody listens, or the stream is destroyed. A new consumer starts the flow. */
    IDLE,
    /** Chunks flow, except while an outlet is full. */
    FLOWING,
    /** By a call of {@code pause}. A new data listener does not start the flow. */
    PAUSED
  }

  /** Whether anyone has asked for data. It only moves forward. */
  enum Demand {
    NONE,
    /** The stream fills its buffer, as soon as it is open. */
    STARTED,
    /** The same, and {@code read} has been called, which counts as having a consumer. */
    PULLED
  }

  /** The readable event, which is emitted only once it has had a listener. */
  enum ReadableEvent {
    OFF,
    ON,
    /** The next tick emits it, if there is something to read. */
    DUE
  }

  /** How far the end has come. */
  enum End {
    NOT_PUSHED,
    /** No more chunks come, but some may be in the buffer. */
    PUSHED,
    /** The buffer ran empty, and a tick will emit the end. An {@code unshift} can undo that. */
    QUEUED,
    EMITTED
  }
}
