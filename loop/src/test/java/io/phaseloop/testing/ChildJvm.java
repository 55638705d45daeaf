package io.phaseloop.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.spi.ToolProvider;
import java.util.stream.Collectors;

/** What a main class of the tests did in a JVM of its own; both output streams are in one. */
public record ChildJvm(int status, String output) {
  public static ChildJvm run(Class<?> main, String... options)
      throws IOException, InterruptedException {
    return run(main, jar -> false, options);
  }

  /** Runs it without the class path entries whose file names match. */
  public static ChildJvm run(Class<?> main, Predicate<String> leftOut, String... options)
      throws IOException, InterruptedException {
    String classPath =
        Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator, -1))
            .filter(entry -> !entry.isEmpty() && !leftOut.test(new File(entry).getName()))
            .collect(Collectors.joining(File.pathSeparator));
    return launch(List.of(), classPath, main, options);
  }

  /**
   * Runs it with a limit on descriptors, which needs Linux. With none left, a JVM loads classes
   * only from jars that it has open, so the library's are packed into one in this directory.
   */
  public static ChildJvm runWithDescriptors(int limit, Path directory, Class<?> main)
      throws IOException, InterruptedException {
    String jar = directory.resolve("classes.jar").toString();
    ToolProvider packer = ToolProvider.findFirst("jar").orElseThrow();
    assertThat(packer.run(System.out, System.err, "-c0f", jar, "-C", "target/classes", "io"))
        .isZero();
    return launch(
        List.of("sh", "-c", "ulimit -n " + limit + " && exec \"$@\"", "sh"),
        jar + File.pathSeparator + System.getProperty("java.class.path"),
        main,
        // Otherwise the JVM keeps opening its container's limits, and so frees descriptors by
        // chance.
        "-XX:-UseContainerSupport",
        "-Djava.io.tmpdir=" + directory);
  }

  /** What gives another JVM the transport of this one, which may need the kqueue agent. */
  public static List<String> transportFlags() {
    return ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
        .filter(flag -> flag.matches("(-agentpath:|-Dphaseloop\\.transport=).*"))
        .toList();
  }

  private static ChildJvm launch(
      List<String> launcher, String classPath, Class<?> main, String... options)
      throws IOException, InterruptedException {
    Path log = Files.createTempFile("child", ".log");
    List<String> command = new ArrayList<>(launcher);
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("--enable-native-access=ALL-UNNAMED", "-XX:TieredStopAtLevel=1"));
    command.add("-Dphaseloop.stallLimit=10m"); // On a busy machine, no warning joins the output.
    command.addAll(transportFlags());
    command.addAll(List.of(options));
    command.addAll(List.of("-cp", classPath, main.getName()));
    Process child =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
    try {
      boolean exited = child.waitFor(140, TimeUnit.SECONDS);
      String output = new String(Files.readAllBytes(log), UTF_8);
      assertThat(exited).as("The JVM exits by itself. It printed: %s", output).isTrue();
      return new ChildJvm(child.exitValue(), output);
    } finally {
      child.destroyForcibly().waitFor();
      Files.delete(log);
    }
  }
}
