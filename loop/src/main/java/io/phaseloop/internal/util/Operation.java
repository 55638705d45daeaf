package io.phaseloop.internal.util;

/**
 * Names one of our pool jobs, for timelines and stall reports. A job whose function has captured
 * one of these is shown under its name.
 */
public interface Operation {
  /** One of a small, fixed set of words, such as {@code stat}. */
  String operation();
}
