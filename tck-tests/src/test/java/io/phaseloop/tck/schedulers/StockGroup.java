package io.phaseloop.tck.schedulers;

import java.util.function.Function;
import reactor.core.scheduler.Schedulers;

/** A shared scheduler. On stock, each has a group of threads to itself. */
enum StockGroup {
  PARALLEL(Library.REACTOR, Library::parallel, Schedulers.DEFAULT_POOL_SIZE),
  REACTOR_SINGLE(Library.REACTOR, Library::single, 1),
  BOUNDED_ELASTIC(Library.REACTOR, Library::elastic, 2),
  COMPUTATION(Library.RXJAVA, Library::parallel, Runtime.getRuntime().availableProcessors()),
  RX_SINGLE(Library.RXJAVA, Library::single, 1),
  IO(Library.RXJAVA, Library::elastic, 2);

  final Library library;

  /** How many threads a program occupies at most: all of them, unless the group grows. */
  final int width;

  // The functions are method references, which have no state.
  @SuppressWarnings("ImmutableEnumChecker")
  private final Function<Library, Tasks.Pool> lookUp;

  StockGroup(Library library, Function<Library, Tasks.Pool> lookUp, int width) {
    this.library = library;
    this.lookUp = lookUp;
    this.width = width;
  }

  /** Looks it up anew, since installs and shutdowns replace it. */
  Tasks.Pool pool() {
    return lookUp.apply(library);
  }

  boolean grows() {
    return this == BOUNDED_ELASTIC || this == IO;
  }

  boolean isSingle() {
    return this == REACTOR_SINGLE || this == RX_SINGLE;
  }
}
