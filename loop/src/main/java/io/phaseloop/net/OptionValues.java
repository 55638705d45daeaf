package io.phaseloop.net;

import java.util.function.Consumer;

/** The fields behind an immutable class of options, where {@code T} is the subclass. */
abstract class OptionValues<T extends OptionValues<T>> implements Cloneable {
  @SuppressWarnings("unchecked") // A clone has the class of its original.
  final T changed(Consumer<T> change) {
    try {
      T copy = (T) clone();
      change.accept(copy);
      return copy;
    } catch (CloneNotSupportedException e) {
      throw new AssertionError(e);
    }
  }
}
