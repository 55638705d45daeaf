package io.phaseloop.stress;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.openjdk.jcstress.JCStress;
import org.openjdk.jcstress.Options;
import org.openjdk.jcstress.infra.Status;
import org.openjdk.jcstress.infra.collectors.DiskReadCollector;
import org.openjdk.jcstress.infra.collectors.InProcessCollector;
import org.openjdk.jcstress.infra.collectors.TestResult;
import org.openjdk.jcstress.infra.grading.ReportUtils;

/**
 * Runs jcstress, which throws on a forbidden outcome. It is content with a test that it skipped, or
 * with none at all; this is not.
 */
public final class Main {
  private static final String USAGE =
      """
      Usage: ./stress [--short] [PATTERN]

      Runs the races whose names match the pattern, or all, and fails on a forbidden outcome.
      The long run tries each under the interpreter, both compilers and their stress modes.
        --short   a fraction of a second for each race, under the default compilers
      """;

  /** A sample is a loop's whole life, so a few make a batch. */
  private static final String COMMON = "-strideSize 32 -strideCount 1 -pth false -sc false";

  private static final String SHORT = "-iters 1 -time 400 -jvmArgs -XX:+UseSerialGC";
  private static final String LONG = "-iters 5 -time 1000 -fsm 1";

  private Main() {}

  public static void main(String[] args) throws Exception {
    List<String> patterns = new ArrayList<>(List.of(args));
    boolean isShort = patterns.remove("--short");
    if (patterns.size() > 1 || patterns.stream().anyMatch(word -> word.startsWith("-"))) {
      System.out.print(USAGE);
      System.exit(patterns.contains("--help") ? 0 : 2);
    }
    List<String> words =
        new ArrayList<>(List.of((COMMON + " " + (isShort ? SHORT : LONG)).split(" ")));
    patterns.forEach(pattern -> words.addAll(List.of("-t", pattern)));
    Options options = new Options(words.toArray(String[]::new));
    if (!options.parse()) {
      System.exit(2);
    }
    JCStress stress = new JCStress(options);
    Set<String> missing = new TreeSet<>(stress.getTests());
    if (missing.isEmpty()) {
      fail("No race matches " + patterns);
    }
    stress.run();
    for (TestResult result : results(options.getResultFile())) {
      print(result);
      if (result.status() == Status.NORMAL && result.getTotalCount() > 0) {
        missing.remove(result.getName());
      }
    }
    if (!missing.isEmpty()) {
      fail("These did not run. Each needs two cores: " + missing);
    }
  }

  private static List<TestResult> results(String file) throws IOException, ClassNotFoundException {
    InProcessCollector all = new InProcessCollector();
    if (Files.exists(Path.of(file))) {
      DiskReadCollector reader = new DiskReadCollector(file, all);
      reader.dump();
      reader.close();
    }
    return ReportUtils.mergedByName(all.getTestResults()).stream()
        .sorted(Comparator.comparing(TestResult::getName))
        .toList();
  }

  private static void print(TestResult result) {
    System.out.println(result.getName().substring(Main.class.getPackageName().length() + 1));
    for (String outcome : result.getStateKeys()) {
      System.out.printf("%,12d  %s%n", result.getCount(outcome), outcome);
    }
  }

  private static void fail(String why) {
    System.err.println(why);
    System.exit(1);
  }
}
