package io.phaseloop.tck.schedulers;

import io.phaseloop.tck.schedulers.Backlog.Item;
import io.phaseloop.tck.schedulers.Backlog.Kind;
import io.phaseloop.tck.schedulers.Step.Timing;
import io.phaseloop.tck.schedulers.Step.Via;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Predicate;

/**
 * A random mix of steps on the shared schedulers of both libraries. It finishes on stock however
 * its threads interleave, because it never waits for a group while it holds all of its threads.
 */
record Program(long seed, List<Step> steps) {
  static Program of(long seed) {
    return new Program(seed, new Generator(seed).generate());
  }

  @Override
  public String toString() {
    StringBuilder text = new StringBuilder("the program of seed " + seed + ":");
    for (int i = 0; i < steps.size(); i++) {
      text.append("\n  ").append(i).append(": ").append(steps.get(i));
    }
    return text.toString();
  }

  private static final class Generator {
    private final SplittableRandom random;
    private final List<Step> steps = new ArrayList<>();
    private final Map<StockGroup, Hold> held = new EnumMap<>(StockGroup.class);
    private final Set<StockGroup> ticking = EnumSet.noneOf(StockGroup.class);
    private final Map<Library, Integer> installs = new EnumMap<>(Library.class);

    Generator(long seed) {
      random = new SplittableRandom(seed);
    }

    List<Step> generate() {
      // Some programs have work on the stock threads by the time that they install.
      addSteps(random.nextInt(4) == 0 ? 3 : 0);
      for (Library library : Library.values()) {
        install(library);
      }
      addSteps(random.nextInt(8, 20));
      if (random.nextBoolean()) {
        churn(group(group -> !group.grows()));
        addSteps(random.nextInt(4));
      }
      List.copyOf(held.keySet()).forEach(this::free);
      steps.add(new Step.CheckAll());
      return List.copyOf(steps);
    }

    private void addSteps(int count) {
      for (int i = 0; i < count; i++) {
        StockGroup group = pick(StockGroup.values());
        switch (random.nextInt(16)) {
          case 0, 1, 2, 3, 4 -> holdOrFree(group);
          case 5, 6, 7 -> backlog(group);
          case 8, 9, 10 -> chain();
          case 11 -> steps.add(new Step.CancelSelf(group(this::isFree), via(), timing()));
          case 12 -> ticker(group);
          case 13 -> steps.add(new Churn.SetTimers(group(fixed -> !fixed.grows()), via()));
          case 14 -> restart(group.library);
          default -> swap(group.library);
        }
      }
    }

    private void holdOrFree(StockGroup group) {
      if (held.containsKey(group)) {
        free(group);
      } else {
        hold(group);
      }
    }

    private void hold(StockGroup group) {
      Hold hold = new Hold(group, via(), timing(), random.nextBoolean());
      held.put(group, hold);
      steps.add(hold);
    }

    private void free(StockGroup group) {
      Hold.Release release = pick(Hold.Release.values());
      if (held.remove(group).via() == Via.DIRECT && release == Hold.Release.DISPOSE_WORKERS) {
        release = Hold.Release.CANCEL_TASKS;
      }
      steps.add(new Hold.Free(group, release));
    }

    private void backlog(StockGroup group) {
      // Direct tasks have an order only where there is one thread.
      Via via = group.isSingle() ? via() : Via.WORKER;
      // An RxJava worker sets each tick when the last has run, so late ticks go to the back.
      boolean fixedRate = group.library == Library.REACTOR || via == Via.DIRECT;
      List<Item> items = new ArrayList<>();
      for (int left = random.nextInt(3, 10); left > 0; left--) {
        Kind kind = pick(Kind.values());
        int amount = random.nextInt(1, 4);
        if (kind == Kind.INTERVAL && !fixedRate) {
          kind = Kind.TIMER;
        }
        items.add(new Item(kind, amount));
        if (kind == Kind.TASKS || kind == Kind.PAUSE) {
          items.add(new Item(Kind.TASKS, random.nextInt(4) == 0 ? 1500 : random.nextInt(1, 50)));
        }
      }
      steps.add(new Backlog(group, via, isFree(group) && random.nextBoolean(), items));
    }

    private void chain() {
      List<StockGroup> groups = new ArrayList<>();
      for (int left = random.nextInt(2, 5); left > 0; left--) {
        // A group may wait for itself: stock gives the next task to its next thread.
        groups.add(
            group(
                group ->
                    group.grows()
                        || (isFree(group) && Collections.frequency(groups, group) < group.width)));
      }
      Timing timing = random.nextBoolean() ? Timing.NOW : Timing.DELAYED;
      steps.add(new Step.Chain(groups, via(), timing, random.nextBoolean()));
    }

    private void ticker(StockGroup group) {
      if (ticking.add(group)) {
        steps.add(new Step.Ticker(group, via()));
      }
    }

    private void churn(StockGroup group) {
      if (!held.containsKey(group)) {
        steps.add(new Churn.SetTimers(group, via()));
        hold(group);
      }
      steps.add(new Churn(group, via(), pick(Churn.Garbage.values())));
    }

    private void restart(Library library) {
      held.keySet().removeIf(group -> group.library == library);
      ticking.removeIf(group -> group.library == library);
      steps.add(new Step.Restart(library));
    }

    private void swap(Library library) {
      int inForce = installs.getOrDefault(library, 0);
      if (inForce == 0 || random.nextBoolean()) {
        install(library);
        return;
      }
      // A later shutdown could not reach tasks that hold loops whose install was undone.
      ProgramRun.groupsOf(library).stream().filter(held::containsKey).forEach(this::free);
      steps.add(new Step.Undo(library, random.nextInt(inForce)));
      installs.put(library, inForce - 1);
      if (inForce == 1 && random.nextBoolean()) {
        install(library);
      }
    }

    private void install(Library library) {
      installs.merge(library, 1, Integer::sum);
      steps.add(new Step.Install(library));
    }

    private boolean isFree(StockGroup group) {
      return group.grows() || !held.containsKey(group);
    }

    private StockGroup group(Predicate<StockGroup> wanted) {
      return pick(Arrays.stream(StockGroup.values()).filter(wanted).toArray(StockGroup[]::new));
    }

    private Via via() {
      return pick(Via.values());
    }

    private Timing timing() {
      return pick(Timing.values());
    }

    private <T> T pick(T[] choices) {
      return choices[random.nextInt(choices.length)];
    }
  }
}
