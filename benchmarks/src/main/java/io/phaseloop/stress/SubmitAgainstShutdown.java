package io.phaseloop.stress;

import static java.util.concurrent.TimeUnit.HOURS;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.phaseloop.Loop;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.L_Result;

/** Work that arrives as the loop ends is either taken or refused: never lost, and never both. */
public final class SubmitAgainstShutdown {
  private SubmitAgainstShutdown() {}

  /** The loop is closed. */
  @JCStressTest
  @Outcome(id = "accepted, ran 1", expect = ACCEPTABLE, desc = "It came in time")
  @Outcome(id = "rejected, ran 0", expect = ACCEPTABLE, desc = "It came too late")
  @Outcome(expect = FORBIDDEN, desc = "The task was lost, or ran though rejected")
  @State
  public static class TaskAndClose {
    private final Race race = new Race();
    private int runs;
    private String answer = "accepted";

    @Actor
    public void loop() {
      race.run(Loop::close);
    }

    @Actor
    public void rival() {
      race.rival(
          loop -> {
            try {
              loop.execute(() -> runs++);
            } catch (RejectedExecutionException e) {
              answer = "rejected";
            }
          });
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = race.outcome(answer + ", ran " + runs);
    }
  }

  /** The loop runs out of work. */
  @JCStressTest
  @Outcome(id = "accepted, ran 1", expect = ACCEPTABLE, desc = "It came in time")
  @Outcome(id = "rejected, ran 0", expect = ACCEPTABLE, desc = "It came too late")
  @Outcome(expect = FORBIDDEN, desc = "The task was lost, or ran though rejected")
  @State
  public static class TaskAndLastWork {
    private final Race race = new Race();
    private int runs;
    private String answer = "accepted";

    @Actor
    public void loop() {
      race.run(loop -> {});
    }

    @Actor
    public void rival() {
      race.rival(
          loop -> {
            try {
              loop.execute(() -> runs++);
            } catch (RejectedExecutionException e) {
              answer = "rejected";
            }
          });
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = race.outcome(answer + ", ran " + runs);
    }
  }

  /** Timers have a queue of their own. Whoever waits for one must hear of the end. */
  @JCStressTest
  @Outcome(id = "cancelled", expect = ACCEPTABLE, desc = "The loop took it, and dropped it")
  @Outcome(id = "rejected", expect = ACCEPTABLE, desc = "It came too late")
  @Outcome(expect = FORBIDDEN, desc = "Its future never completes")
  @State
  public static class TimerAndClose {
    private final Race race = new Race();
    private @Nullable Future<?> timer;

    @Actor
    public void loop() {
      race.run(Loop::close);
    }

    @Actor
    public void rival() {
      race.rival(
          loop -> {
            try {
              timer = loop.asNetty().schedule(() -> {}, 1, HOURS);
            } catch (RejectedExecutionException e) {
              timer = null;
            }
          });
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 =
          race.outcome(timer == null ? "rejected" : timer.isCancelled() ? "cancelled" : "pending");
    }
  }
}
