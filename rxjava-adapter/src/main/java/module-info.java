import org.jspecify.annotations.NullMarked;

/** RxJava on phaseloop. */
@NullMarked
module io.phaseloop.rxjava {
  requires transitive io.phaseloop;
  requires transitive io.reactivex.rxjava3;

  exports io.phaseloop.rxjava;

  provides io.phaseloop.internal.engine.LoopThreads.Marker with
      io.phaseloop.rxjava.internal.RxThreadMarker;
}
