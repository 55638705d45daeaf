package io.phaseloop.tck.schedulers;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import reactor.core.Disposable;

/**
 * One run of a {@link Program}: what its steps have left in force, and what they saw. One thread at
 * a time uses it, except for the tasks that {@link #watched} returns.
 */
final class ProgramRun implements AutoCloseable {
  private final boolean onLoops;
  private final Map<StockGroup, GroupState> states = new EnumMap<>(StockGroup.class);
  private final Map<Library, List<Disposable>> installs = new EnumMap<>(Library.class);
  private final List<CountDownLatch> gates = new ArrayList<>();
  private final Set<StockGroup> strayInterrupts = ConcurrentHashMap.newKeySet();
  private final List<String> notes = new ArrayList<>();

  /** What a program has going on one group. */
  static final class GroupState {
    /** Null unless the group is held. */
    Hold.Holders holders;

    /** Null unless it has a ticker. */
    AtomicLong ticks;

    final List<Backlog.Queued> backlogs = new ArrayList<>();
    final List<Disposable> timers = new ArrayList<>();
    final List<Reference<?>> payloads = new ArrayList<>();
    private final List<Disposable> kept = new ArrayList<>();
    private final Set<Thread> threads = ConcurrentHashMap.newKeySet();

    void cancelTimers() {
      timers.forEach(Disposable::dispose);
      timers.clear();
      payloads.clear();
    }

    private void cancelAll() {
      cancelTimers();
      kept.forEach(Disposable::dispose);
      kept.clear();
      ticks = null;
    }
  }

  /** On stock, installs and their undoing are left out. */
  ProgramRun(boolean onLoops) {
    this.onLoops = onLoops;
    for (StockGroup group : StockGroup.values()) {
      states.put(group, new GroupState());
    }
    for (Library library : Library.values()) {
      installs.put(library, new ArrayList<>());
    }
  }

  static List<StockGroup> groupsOf(Library library) {
    return Arrays.stream(StockGroup.values()).filter(group -> group.library == library).toList();
  }

  static void await(String what, CountDownLatch latch) {
    assertThat(Waits.uninterruptibly(latch)).withFailMessage("Never happened: " + what).isTrue();
  }

  static void await(String what, Semaphore events, int count) {
    try {
      assertThat(events.tryAcquire(count, Waits.LIMIT.toSeconds(), SECONDS))
          .withFailMessage("Never happened: " + what)
          .isTrue();
    } catch (InterruptedException e) {
      throw new AssertionError("Interrupted before " + what, e);
    }
  }

  /** Performs a step, and returns what it noted. */
  List<String> perform(Step step) {
    notes.clear();
    step.perform(this);
    assertThat(strayInterrupts).as("groups where a task began with an interrupt").isEmpty();
    return List.copyOf(notes);
  }

  /** Records something that must be the same on loops as on stock. */
  void note(String observation) {
    notes.add(observation);
  }

  GroupState state(StockGroup group) {
    return states.get(group);
  }

  /** A gate that opens at the end of the run, if not before. */
  CountDownLatch gate() {
    CountDownLatch gate = new CountDownLatch(1);
    gates.add(gate);
    return gate;
  }

  Tasks open(StockGroup group, Step.Via via) {
    return via == Step.Via.WORKER ? keep(group, group.pool().worker()) : group.pool();
  }

  /** Disposes it after the next shutdown, or at the end of the run. */
  <T extends Disposable> T keep(StockGroup group, T disposable) {
    state(group).kept.add(disposable);
    return disposable;
  }

  /** Adds to a task that it records its thread, and an interrupt that was meant for another. */
  Runnable watched(StockGroup group, Runnable task) {
    Set<Thread> threads = state(group).threads;
    return () -> {
      threads.add(Thread.currentThread());
      if (Thread.currentThread().isInterrupted()) {
        strayInterrupts.add(group);
      }
      task.run();
    };
  }

  void install(Library library) {
    if (onLoops) {
      installs.get(library).add(library.install());
    }
  }

  void undo(Library library, int index) {
    if (onLoops) {
      installs.get(library).remove(index).dispose();
      // The library no longer knows these loops, so its shutdown is not what ends them.
      groupsOf(library).forEach(group -> state(group).threads.clear());
    }
  }

  /** Every thread of the group takes a task, and its ticker goes on. */
  void checkAlive(StockGroup group) {
    CountDownLatch ran = new CountDownLatch(group.width);
    for (int i = 0; i < group.width; i++) {
      group.pool().now(watched(group, ran::countDown));
    }
    await("tasks run on " + group, ran);
    AtomicLong ticks = state(group).ticks;
    if (ticks != null) {
      long before = ticks.get();
      Waits.until("time until the next tick on " + group, () -> ticks.get() > before);
    }
  }

  void checkBacklogs(StockGroup group) {
    state(group).backlogs.forEach(Backlog.Queued::check);
    state(group).backlogs.clear();
  }

  void awaitEndOfThreads(Library library) {
    for (StockGroup group : groupsOf(library)) {
      for (Thread thread : state(group).threads) {
        Waits.until("time until " + thread.getName() + " ends", () -> !thread.isAlive());
      }
      state(group).threads.clear();
    }
  }

  /** After a shutdown: notes how much of the waiting work ran all the same, and forgets it. */
  void dropWork(StockGroup group) {
    GroupState state = state(group);
    state.backlogs.forEach(backlog -> note("ran on " + group + ": " + backlog.ran()));
    state.backlogs.clear();
    state.cancelAll();
  }

  /** Leaves both libraries on stock threads that are new, whatever became of the program. */
  @Override
  public void close() {
    gates.forEach(CountDownLatch::countDown);
    states.values().forEach(GroupState::cancelAll);
    installs.values().forEach(undo -> undo.forEach(Disposable::dispose));
    for (Library library : Library.values()) {
      Step.Restart.shutDown(library);
      Step.Restart.start(library);
    }
  }
}
