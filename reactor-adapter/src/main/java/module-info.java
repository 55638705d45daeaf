import org.jspecify.annotations.NullMarked;

/** Reactor on phaseloop. */
@NullMarked
module io.phaseloop.reactor {
  requires transitive io.phaseloop;
  requires transitive reactor.core;
  requires static reactor.netty.core;
  requires static reactor.netty.http;

  exports io.phaseloop.reactor;

  provides io.phaseloop.internal.engine.LoopThreads.Marker with
      io.phaseloop.reactor.internal.ReactorThreadMarker;
}
