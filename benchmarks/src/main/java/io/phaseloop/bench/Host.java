package io.phaseloop.bench;

import java.util.ArrayList;
import java.util.List;

/** How much of the machine a process that is under measurement gets. */
public enum Host {
  WHOLE(""),
  ONE_CORE(", one core"),
  /** No thread spins before it sleeps, as under a container's CPU quota. */
  NO_SPINNING(", no spinning");

  private final String suffix;

  Host(String suffix) {
    this.suffix = suffix;
  }

  /** What the name of a table gains. */
  public String suffix() {
    return suffix;
  }

  /** Makes a command that starts with {@code java} run on such a host. */
  public List<String> confine(List<String> java) {
    List<String> command = new ArrayList<>(java);
    if (this == ONE_CORE) {
      command.addAll(0, List.of("taskset", "-c", "0"));
    }
    command.addAll(command.indexOf(java.get(0)) + 1, jvmFlags());
    return command;
  }

  List<String> jvmFlags() {
    return this == NO_SPINNING ? List.of("-Dio.phaseloop.internal.noSpin=true") : List.of();
  }
}
