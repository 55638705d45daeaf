package io.phaseloop.stress;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.phaseloop.Loop;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.SharedQueue;
import io.phaseloop.internal.handoff.LoopTask;
import io.phaseloop.internal.support.Engines;
import java.util.concurrent.atomic.AtomicInteger;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.L_Result;

/** Work that arrives as the loop falls asleep is seen by the loop, or wakes it. */
@SuppressWarnings("FutureReturnValueIgnored") // The arbiter counts the runs.
public final class SubmitAgainstSleep {
  private SubmitAgainstSleep() {}

  /** A loop with no channel parks. */
  @JCStressTest
  @Outcome(id = "ran 1", expect = ACCEPTABLE, desc = "The loop stayed awake, or was woken")
  @Outcome(expect = FORBIDDEN, desc = "The wake-up was lost")
  @State
  public static class TaskAndPark {
    private final Race race = new Race();
    private Runnable release = () -> {};
    private int runs;

    @Actor
    public void loop() {
      race.run(loop -> release = Race.hold(loop));
    }

    @Actor
    public void rival() {
      race.rival(loop -> loop.execute(this::task));
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = race.outcome("ran " + runs);
    }

    private void task() {
      runs++;
      release.run();
    }
  }

  /** A loop with a channel sleeps in its transport, which it destroys right after the task. */
  @JCStressTest
  @Outcome(id = "ran 1", expect = ACCEPTABLE, desc = "The loop stayed awake, or was woken")
  @Outcome(expect = FORBIDDEN, desc = "The wake-up was lost")
  @State
  public static class TaskAndPoll {
    private final Race race = new Race();
    private Runnable release = () -> {};
    private int runs;

    @Actor
    public void loop() {
      race.runToMark(
          Loop.builder(),
          loop -> {
            Channel unbound = Engines.of(loop).poller().driver().newDatagramSocket();
            EventLoop netty = loop.asNetty();
            netty.register(unbound).sync();
            release = unbound::close;
            loop.setImmediate(race::mark);
          });
    }

    @Actor
    public void rival() {
      race.rival(loop -> loop.execute(this::task));
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = race.outcome("ran " + runs);
    }

    private void task() {
      runs++;
      release.run();
    }
  }

  /** A timer wakes the loop only if it is due before the sleep would end. */
  @JCStressTest
  @Outcome(id = "ran 1", expect = ACCEPTABLE, desc = "The loop stayed awake, or was woken")
  @Outcome(expect = FORBIDDEN, desc = "The loop slept through the deadline")
  @State
  public static class TimerAndPark {
    private final Race race = new Race();
    private Runnable release = () -> {};
    private int runs;

    @Actor
    public void loop() {
      race.run(loop -> release = Race.hold(loop));
    }

    @Actor
    public void rival() {
      race.rival(loop -> loop.asNetty().schedule(this::task, 1, NANOSECONDS));
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = race.outcome("ran " + runs);
    }

    private void task() {
      runs++;
      release.run();
    }
  }

  /** A loop with siblings has a second queue to look at before it sleeps. */
  @JCStressTest
  @Outcome(id = "ran 1", expect = ACCEPTABLE, desc = "The loop stayed awake, or was woken")
  @Outcome(expect = FORBIDDEN, desc = "The task was left in the shared queue")
  @State
  public static class SharedTaskAndPark {
    private final Race race = new Race();
    private final SharedQueue queue =
        new SharedQueue(
            new SharedQueue.Helpers() {
              @Override
              public boolean areAvailable() {
                return false;
              }

              @Override
              public void recruit() {}
            },
            new AtomicInteger());
    private Runnable release = () -> {};
    private int runs;

    @Actor
    public void loop() {
      race.run(
          loop -> {
            Engines.of(loop).scheduling().join(queue);
            release = Race.hold(loop);
          });
    }

    @Actor
    public void rival() {
      race.rival(
          loop -> {
            Engine engine = Engines.of(loop);
            queue.add(
                new LoopTask() {
                  @Override
                  public void run() {
                    runs++;
                    release.run();
                  }
                },
                System.nanoTime());
            engine.scheduling().wakeUp();
          });
    }

    @Arbiter
    public void judge(L_Result result) {
      result.r1 = race.outcome("ran " + runs);
    }
  }
}
