package io.phaseloop.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.phaseloop.internal.support.Engines;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.L_Result;

/** A pool job is handed back to its loop, and ends exactly once. The rival is the pool's thread. */
public final class CompletionAgainstClose {
  private CompletionAgainstClose() {}

  /** The loop is closing. */
  @JCStressTest
  @Outcome(id = "delivered 1, abandoned 0", expect = ACCEPTABLE, desc = "It came in time")
  @Outcome(id = "delivered 0, abandoned 1", expect = ACCEPTABLE, desc = "Either thread gave it up")
  @Outcome(expect = FORBIDDEN, desc = "It never ended, or ended twice")
  @State
  public static class Close {
    private final Race race = new Race();
    private final CountingJob job = new CountingJob();

    @Actor
    public void loop() {
      race.run(
          loop -> {
            Engines.of(loop).jobs().begin(job);
            loop.setImmediate(loop::close);
          });
    }

    @Actor
    public void rival() {
      race.rival(loop -> Engines.of(loop).jobs().finish(job));
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = race.outcome(job.toString());
    }
  }

  /** The job is all that keeps the loop from ending, and the loop falls asleep. */
  @JCStressTest
  @Outcome(
      id = "delivered 1, abandoned 0",
      expect = ACCEPTABLE,
      desc = "The loop stayed awake, or was woken")
  @Outcome(expect = FORBIDDEN, desc = "The wake-up was lost, or the loop ended first")
  @State
  public static class Sleep {
    private final Race race = new Race();
    private final CountingJob job = new CountingJob();

    @Actor
    public void loop() {
      race.run(loop -> Engines.of(loop).jobs().begin(job));
    }

    @Actor
    public void rival() {
      race.rival(loop -> Engines.of(loop).jobs().finish(job));
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = race.outcome(job.toString());
    }
  }
}
