package io.phaseloop.process;

import io.phaseloop.internal.util.JvmHold;
import io.phaseloop.internal.util.Nanos;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * A child and its descendants at one moment. They are remembered, since one whose parent has died
 * cannot always be found again. Finding them takes a moment, in the pool.
 */
record ProcessTree(List<ProcessHandle> members, Orphans orphans) {
  /** Bounds the killing of a tree that forks as fast as it is killed. */
  private static final int MOST_KILL_ROUNDS = 20;

  static ProcessTree of(StartedProcess child) {
    return new ProcessTree(List.of(child.process().toHandle()), child.orphans()).living();
  }

  /** The members that are still alive, with their present descendants. */
  ProcessTree living() {
    Set<ProcessHandle> found = new LinkedHashSet<>();
    members.forEach(member -> addWithDescendants(member, found));
    // Last, so that one whose parent exits meanwhile is found either way.
    orphans.find().forEach(orphan -> addWithDescendants(orphan, found));
    return new ProcessTree(List.copyOf(found), orphans);
  }

  void terminate() {
    members.forEach(ProcessHandle::destroy);
  }

  /**
   * Kills the members that are still alive, and any process that they start meanwhile. It blocks.
   */
  void kill() {
    Set<ProcessHandle> killed = new HashSet<>();
    ProcessTree left = living();
    for (int round = 0; round < MOST_KILL_ROUNDS && killed.addAll(left.members); round++) {
      left.members.forEach(ProcessHandle::destroyForcibly);
      left = left.living();
    }
  }

  /** For a loop that has ended: keeps the JVM alive until all have exited, or are killed. */
  void killAfter(Duration grace) {
    long startNanos = System.nanoTime();
    JvmHold.until(
        "children",
        () -> {
          if (System.nanoTime() - startNanos < Nanos.of(grace)) {
            return members.stream().noneMatch(ProcessHandle::isAlive) && orphans.find().isEmpty();
          }
          kill();
          return true;
        });
  }

  private static void addWithDescendants(ProcessHandle process, Set<ProcessHandle> found) {
    if (process.isAlive() && found.add(process)) {
      process.descendants().forEach(found::add);
    }
  }
}
