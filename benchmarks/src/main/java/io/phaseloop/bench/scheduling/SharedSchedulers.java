package io.phaseloop.bench.scheduling;

import io.phaseloop.reactor.LoopSchedulers;
import io.phaseloop.rxjava.LoopRxSchedulers;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/** {@code parallel()} and {@code computation()}, with and without {@code install()}. */
@State(Scope.Benchmark)
@SuppressWarnings("NullAway.Init") // JMH sets the parameters and calls the set-up.
public abstract class SharedSchedulers {
  @Param("reactor")
  public String api;

  @Param("phaseloop")
  public String engine;

  boolean isReactor;
  Scheduler parallel;
  io.reactivex.rxjava3.core.Scheduler computation;

  @Setup
  @SuppressWarnings("CheckReturnValue") // The fork ends installed.
  public void open() {
    isReactor = api.equals("reactor");
    if (engine.equals("phaseloop") && isReactor) {
      LoopSchedulers.install();
    } else if (engine.equals("phaseloop")) {
      LoopRxSchedulers.install();
    }
    boolean overNetty = engine.equals("netty");
    parallel = overNetty ? Lanes.reactor(engine) : Schedulers.parallel();
    computation =
        overNetty ? Lanes.rxJava(engine) : io.reactivex.rxjava3.schedulers.Schedulers.computation();
  }
}
