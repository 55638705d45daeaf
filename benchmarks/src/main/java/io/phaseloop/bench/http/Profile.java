package io.phaseloop.bench.http;

import static java.util.Objects.requireNonNull;

import com.sun.tools.attach.VirtualMachine;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Predicate;

/**
 * Where a server on Linux spent its CPU time, in the kernel too, as async-profiler sampled it. The
 * JIT's own threads are left out.
 */
final class Profile {
  /** A server needs these for a sample to name the method that was inlined at its place. */
  static final List<String> FLAGS =
      List.of("-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints");

  /** The frames begin with the outermost. */
  record Stack(String thread, List<String> frames, long samples) {}

  private static final String LIBRARY =
      "/linux-%s/libasyncProfiler.so"
          .formatted(System.getProperty("os.arch").equals("aarch64") ? "arm64" : "x64");

  private final List<Stack> stacks = new ArrayList<>();

  private Profile(List<String> collapsed) {
    for (String line : collapsed) {
      int space = line.lastIndexOf(' ');
      List<String> frames = List.of(line.substring(0, space).split(";"));
      long samples = Long.parseLong(line.substring(space + 1));
      if (!frames.get(0).contains("CompilerThre")) {
        stacks.add(new Stack(frames.get(0), frames.subList(1, frames.size()), samples));
      }
    }
  }

  /** Samples a server while the load runs. A JVM can take the profiler only from one folder. */
  static Profile of(Server server, Path folder, Callable<?> load) throws Exception {
    Path library = folder.resolve("libasyncProfiler.so");
    Path output = folder.resolve("collapsed");
    if (!Files.exists(library)) {
      try (InputStream in = requireNonNull(Profile.class.getResourceAsStream(LIBRARY), LIBRARY)) {
        Files.copy(in, library);
      }
    }
    VirtualMachine jvm = VirtualMachine.attach(Long.toString(server.pid()));
    try {
      jvm.loadAgentPath(library.toString(), "start,event=cpu,interval=500us,threads");
      load.call();
      jvm.loadAgentPath(library.toString(), "stop,collapsed,threads,file=" + output);
    } finally {
      jvm.detach();
    }
    return new Profile(Files.readAllLines(output));
  }

  long samples() {
    return stacks.stream().mapToLong(Stack::samples).sum();
  }

  double share(Predicate<Stack> part) {
    return (double) stacks.stream().filter(part).mapToLong(Stack::samples).sum()
        / (double) samples();
  }
}
