package io.phaseloop.tck.schedulers;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import reactor.core.Disposable;

/**
 * Occupies a group's threads while the program goes on with its next steps.
 *
 * @param stubborn whether the tasks work on after an interrupt and leave the flag set, like a long
 *     computation. If not, they end at it, like a blocking call
 */
record Hold(StockGroup group, Via via, Timing timing, boolean stubborn) implements Step {
  @Override
  public void perform(ProgramRun run) {
    Holders holders = new Holders(group.width, run.gate());
    for (int i = 0; i < group.width; i++) {
      Tasks tasks = run.open(group, via);
      Disposable handle = timing.schedule(tasks, holders.task(run, this));
      holders.handles.add(run.keep(group, handle));
      if (via == Via.WORKER) {
        holders.workers.add(tasks);
      }
    }
    ProgramRun.await("each task has a thread of " + group, holders.started);
    run.state(group).holders = holders;
  }

  /** The shutdown has interrupted the tasks, if there were any. */
  static void endAfterShutdown(ProgramRun run, StockGroup group) {
    Holders holders = run.state(group).holders;
    if (holders != null) {
      ProgramRun.await("the shutdown interrupts the tasks on " + group, holders.interrupted);
      holders.end(run, group);
    }
  }

  enum Release {
    FINISH,
    CANCEL_TASKS,
    DISPOSE_WORKERS
  }

  /** Ends a hold, and checks the work that has waited behind it. */
  record Free(StockGroup group, Release release) implements Step {
    @Override
    public void perform(ProgramRun run) {
      Holders holders = run.state(group).holders;
      assertThat(holders.interrupted.getCount())
          .as("tasks that were not interrupted before their time")
          .isEqualTo(group.width);
      if (release != Release.FINISH) {
        (release == Release.CANCEL_TASKS ? holders.handles : holders.workers)
            .forEach(Disposable::dispose);
        ProgramRun.await("cancelling interrupts the tasks", holders.interrupted);
      }
      holders.end(run, group);
      holders.handles.forEach(Disposable::dispose);
      holders.workers.forEach(Disposable::dispose);
      run.checkBacklogs(group);
      run.checkAlive(group);
    }
  }

  /** The tasks of a hold that is in force. */
  static final class Holders {
    final CountDownLatch gate;
    private final CountDownLatch started;
    private final CountDownLatch interrupted;
    private final CountDownLatch ended;
    private final List<Disposable> handles = new ArrayList<>();
    private final List<Disposable> workers = new ArrayList<>();

    private Holders(int count, CountDownLatch gate) {
      this.gate = gate;
      started = new CountDownLatch(count);
      interrupted = new CountDownLatch(count);
      ended = new CountDownLatch(count);
    }

    private Runnable task(ProgramRun run, Hold hold) {
      AtomicBoolean first = new AtomicBoolean(true);
      Runnable occupy = run.watched(hold.group, () -> occupy(hold.stubborn));
      return () -> {
        if (first.getAndSet(false)) {
          occupy.run();
        }
      };
    }

    private void occupy(boolean stubborn) {
      started.countDown();
      try {
        gate.await();
      } catch (InterruptedException e) {
        interrupted.countDown();
        if (stubborn) {
          Waits.uninterruptibly(gate);
          Thread.currentThread().interrupt();
        }
      }
      ended.countDown();
    }

    private void end(ProgramRun run, StockGroup group) {
      gate.countDown();
      ProgramRun.await("the tasks on " + group + " end", ended);
      run.state(group).holders = null;
    }
  }
}
