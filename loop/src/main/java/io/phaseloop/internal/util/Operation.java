package io.phaseloop.internal.util;

/** A pool job of ours that holds one of these goes by its name, in a timeline for example. */
public interface Operation {
  /** One of a small, fixed set of words, such as {@code stat}. */
  String operation();
}
