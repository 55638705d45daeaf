import org.jspecify.annotations.NullMarked;

/** Reactor on phaseloop. */
@NullMarked
module io.phaseloop.reactor {
  requires transitive io.phaseloop;
  requires transitive reactor.core;

  exports io.phaseloop.reactor;

  provides io.phaseloop.internal.engine.LoopThreads.Marker with
      io.phaseloop.reactor.internal.ReactorThreadMarker;
}
