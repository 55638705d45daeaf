package io.phaseloop.process;

import io.phaseloop.internal.util.JvmHold;
import io.phaseloop.internal.util.Nanos;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * A child and its descendants at one moment, each before its own. They are remembered, since one
 * whose parent has died can no longer be found. Finding them takes a moment, in the pool.
 */
record Family(List<ProcessHandle> members) {
  /** Empty once the child has exited. */
  static Family of(Launch child) {
    return new Family(List.of(child.process().toHandle())).living();
  }

  /** Those who are left, and their descendants now. */
  Family living() {
    return new Family(
        members.stream()
            .filter(ProcessHandle::isAlive)
            .flatMap(member -> Stream.concat(Stream.of(member), member.descendants()))
            .distinct()
            .toList());
  }

  void terminate() {
    members.forEach(ProcessHandle::destroy);
  }

  void kill() {
    members.forEach(ProcessHandle::destroyForcibly);
  }

  /** For a loop that has ended: keeps the JVM alive until all have exited, or are killed. */
  void killAfter(Duration grace) {
    long startNanos = System.nanoTime();
    JvmHold.until(
        "children",
        () -> {
          if (System.nanoTime() - startNanos < Nanos.of(grace)) {
            return members.stream().noneMatch(ProcessHandle::isAlive);
          }
          living().kill();
          return true;
        });
  }
}
