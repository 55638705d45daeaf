package io.phaseloop.process;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Finds a child's descendants whose parent has exited, such as a shell's background job. The system
 * gives those a new parent, so they are known by what they inherited: a variable, or one of the
 * child's pipes. A process group would do too, but would take the child off the terminal, and the
 * JDK cannot start one. This reads {@code /proc}, so it works only on Linux. It blocks.
 *
 * @param variable the name of an environment variable that only this child was given
 * @param pipes as {@code /proc} names them
 */
record Orphans(String variable, Set<String> pipes) {
  private static final Path PROCESSES = Path.of("/proc");
  static final boolean CAN_BE_FOUND = Files.exists(PROCESSES.resolve("self/stat"));

  // Fields of a process's stat file, counted from the one after its name.
  private static final int PARENT = 1;
  private static final int START_TIME = 19;

  static String newVariable() {
    return "PHASELOOP_CHILD_%016X".formatted(ThreadLocalRandom.current().nextLong());
  }

  List<ProcessHandle> find() {
    long ownStart = CAN_BE_FOUND ? stat(ProcessHandle.current(), START_TIME) : -1;
    if (ownStart < 0) {
      return List.of();
    }
    // Only process 1, this process or one of its ancestors can have adopted them.
    Set<Long> adopters = new HashSet<>(Set.of(1L));
    for (ProcessHandle each = ProcessHandle.current();
        each != null;
        each = each.parent().orElse(null)) {
      adopters.add(each.pid());
    }
    return ProcessHandle.allProcesses()
        .filter(each -> !each.equals(ProcessHandle.current()))
        .filter(each -> adopters.contains(stat(each, PARENT)) && stat(each, START_TIME) >= ownStart)
        .filter(each -> holdsPipe(each) || read(each, "environ").contains(variable + "="))
        .toList();
  }

  /**
   * Whether one of the child's pipes is a standard stream of the process. Other descriptors do not
   * count: any child holds all of ours for a moment while it is being started.
   */
  private boolean holdsPipe(ProcessHandle process) {
    for (int descriptor = 0; descriptor <= 2; descriptor++) {
      try {
        if (pipes.contains(Files.readSymbolicLink(file(process, "fd/" + descriptor)).toString())) {
          return true;
        }
      } catch (IOException closedOrForeign) {
        // Then it is not one of ours.
      }
    }
    return false;
  }

  /** Negative if the process has gone. */
  private static long stat(ProcessHandle process, int field) {
    String line = read(process, "stat");
    String[] fields = line.substring(line.lastIndexOf(')') + 1).strip().split(" ", -1);
    return field < fields.length ? Long.parseLong(fields[field]) : -1;
  }

  private static String read(ProcessHandle process, String name) {
    try {
      return Files.readString(file(process, name), ISO_8859_1);
    } catch (IOException goneOrForeign) {
      return "";
    }
  }

  private static Path file(ProcessHandle process, String name) {
    return PROCESSES.resolve(process.pid() + "/" + name);
  }
}
