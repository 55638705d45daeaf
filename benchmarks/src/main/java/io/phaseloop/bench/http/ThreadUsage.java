package io.phaseloop.bench.http;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** What the threads of a JVM on Linux have used up to one moment, without its compilers. */
final class ThreadUsage {
  /** A wake-up follows each time that a thread has gone to sleep. */
  record Usage(long cpuNanos, long wakeUps) {}

  private static final Usage NONE = new Usage(0, 0);
  private static final String SLEEPS = "voluntary_ctxt_switches:";

  private final long pid;
  private final String prefix;
  private final Map<Path, Usage> threads = new HashMap<>();

  ThreadUsage(long pid) throws IOException {
    this(pid, "");
  }

  /** Only the threads whose names begin so. Linux keeps 15 characters of a name. */
  ThreadUsage(long pid, String prefix) throws IOException {
    this.pid = pid;
    this.prefix = prefix;
    try (DirectoryStream<Path> all = Files.newDirectoryStream(Path.of("/proc/" + pid + "/task"))) {
      for (Path thread : all) {
        try {
          read(thread);
        } catch (IOException e) {
          if (Files.exists(thread)) {
            throw e;
          }
        }
      }
    }
  }

  private void read(Path thread) throws IOException {
    String name = Files.readString(thread.resolve("comm"));
    if (name.contains("CompilerThre") || !name.startsWith(prefix)) {
      return;
    }
    long cpuNanos = Long.parseLong(Files.readString(thread.resolve("schedstat")).split(" ", 2)[0]);
    for (String line : Files.readAllLines(thread.resolve("status"))) {
      if (line.startsWith(SLEEPS)) {
        threads.put(
            thread, new Usage(cpuNanos, Long.parseLong(line.substring(SLEEPS.length()).strip())));
      }
    }
  }

  /** What the threads that are alive now have used since. */
  Usage since() throws IOException {
    long cpuNanos = 0;
    long wakeUps = 0;
    for (Map.Entry<Path, Usage> now : new ThreadUsage(pid, prefix).threads.entrySet()) {
      Usage before = threads.getOrDefault(now.getKey(), NONE);
      cpuNanos += now.getValue().cpuNanos - before.cpuNanos;
      wakeUps += now.getValue().wakeUps - before.wakeUps;
    }
    return new Usage(cpuNanos, wakeUps);
  }
}
