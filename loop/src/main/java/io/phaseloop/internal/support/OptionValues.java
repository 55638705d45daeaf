package io.phaseloop.internal.support;

import java.util.function.Consumer;

/**
 * The fields behind an immutable class of options, where {@code T} is the subclass. They are set
 * only inside {@link #changed}. The options hold them in a final field, so any thread may read
 * them.
 */
public abstract class OptionValues<T extends OptionValues<T>> implements Cloneable {
  protected OptionValues() {}

  /** A copy with this change. */
  @SuppressWarnings("unchecked") // A clone has the class of its original.
  public final T changed(Consumer<T> change) {
    try {
      T copy = (T) clone();
      change.accept(copy);
      return copy;
    } catch (CloneNotSupportedException e) {
      throw new AssertionError(e);
    }
  }
}
