package io.phaseloop.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.phaseloop.Loop;
import io.phaseloop.internal.engine.Interrupts;
import io.phaseloop.internal.handoff.LoopTask;
import io.phaseloop.internal.support.Engines;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.L_Result;

/** An interrupt that is sent as its task ends reaches that task or nothing. */
@JCStressTest
@Outcome(id = "stray false", expect = ACCEPTABLE, desc = "It came in time, or was not sent")
@Outcome(expect = FORBIDDEN, desc = "It reached what ran next")
@State
public class InterruptAgainstEnd {
  private final Race race = new Race();
  private final LoopTask task =
      new LoopTask() {
        @Override
        public void run() {}
      };
  private volatile boolean sent;
  private boolean stray;

  @Actor
  public void loop() {
    race.runToMark(
        Loop.builder(),
        loop -> {
          Interrupts interrupts = Engines.of(loop).interrupts();
          interrupts.begin(task);
          race.mark();
          Race.pause(9);
          interrupts.end();
          while (!sent) {
            Thread.onSpinWait();
          }
          stray = Thread.interrupted();
        });
  }

  @Actor
  public void rival() {
    race.rival(
        loop -> {
          Engines.of(loop).interrupts().interrupt(task);
          sent = true;
        });
  }

  @Arbiter
  public void judge(L_Result result) {
    result.r1 = race.outcome("stray " + stray);
  }
}
