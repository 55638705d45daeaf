package io.phaseloop.samples.webflux;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Runs a main class in a JVM of its own. */
final class ChildJvm {
  /** A test's timeout: agents rewrite classes for a long time on a busy machine. */
  static final int LIMIT_SECONDS = 180;

  private static final List<String> CLASS_PATH =
      List.of(System.getProperty("java.class.path").split(File.pathSeparator));

  private ChildJvm() {}

  /** The class path without the entries whose file name matches. */
  static List<String> classPathWithout(String fileNames) {
    return CLASS_PATH.stream()
        .filter(entry -> !new File(entry).getName().matches(fileNames))
        .toList();
  }

  /** Returns all that it printed, once it has ended by itself, and well. */
  static String run(Class<?> main, List<String> classPath, String... options)
      throws IOException, InterruptedException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(
        List.of(
            "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "--enable-native-access=ALL-UNNAMED"));
    command.add("-Dphaseloop.stallLimit=10m"); // On a busy machine, no warning joins the output.
    command.addAll(List.of(options));
    command.add(main.getName());
    Path log = Files.createTempFile("child", ".log");
    ProcessBuilder builder =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile());
    builder.environment().keySet().removeIf(name -> name.startsWith("OTEL_"));
    builder.environment().put("CLASSPATH", String.join(File.pathSeparator, classPath));
    Process process = builder.start();
    try {
      boolean ended = process.waitFor(LIMIT_SECONDS - 10, TimeUnit.SECONDS);
      String output = new String(Files.readAllBytes(log), UTF_8);
      assertThat(ended && process.exitValue() == 0).as(output).isTrue();
      return output;
    } finally {
      process.destroyForcibly().waitFor();
      Files.delete(log);
    }
  }
}
