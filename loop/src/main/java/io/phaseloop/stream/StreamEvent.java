package io.phaseloop.stream;

/** The events that carry no value. */
enum StreamEvent {
  READABLE,
  PAUSE,
  RESUME,
  END,
  DRAIN,
  FINISH,
  UNPIPE,
  CLOSE;

  static final int COUNT = values().length;
}
