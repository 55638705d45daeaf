package io.phaseloop.tck.streams;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.testng.ITestResult;

/**
 * The Reactive Streams TCK, with one test for each subject: every rule has run, none has failed,
 * and exactly the expected ones were skipped. {@code -Dtck.subject=TEXT} picks subjects by name.
 */
@Timeout(600)
class ReactiveStreamsTckTest {
  @TempDir static Path folder;

  @TestFactory
  Stream<DynamicTest> publishers() {
    return verify(PublisherSubjects.all());
  }

  @TestFactory
  Stream<DynamicTest> subscribers() {
    return verify(SubscriberSubjects.all());
  }

  @TestFactory
  Stream<DynamicTest> processors() {
    ExecutorService threads = Executors.newCachedThreadPool();
    try {
      return verify(ProcessorSubjects.all(threads));
    } finally {
      threads.shutdown();
    }
  }

  private static Stream<DynamicTest> verify(Stream<Subject> all) {
    String wanted = System.getProperty("tck.subject", "");
    List<Subject> subjects = all.filter(subject -> subject.name().contains(wanted)).toList();
    TckRun run = TckRun.of(subjects, folder);
    return subjects.stream()
        .map(subject -> dynamicTest(subject.name(), () -> check(subject, run.resultsOf(subject))));
  }

  private static void check(Subject subject, Map<String, ITestResult> results) {
    Nature nature = subject.nature();
    assertThat(results.size()).as("rules run on %s", subject.name()).isEqualTo(nature.rules);
    assertThat(results.values().stream().filter(ReactiveStreamsTckTest::isUntested).count())
        .as("rules with no body")
        .isEqualTo(nature.untested);
    // The TCK reports a failure of an optional rule as a skip, so skips are held to a list.
    List<String> skips = nature.skippedRules();
    assertThat(results.keySet()).containsAll(skips);
    assertAll(
        subject.name(),
        results.values().stream()
            .map(
                result ->
                    () ->
                        checkRule(result, isUntested(result) || skips.contains(result.getName()))));
  }

  private static void checkRule(ITestResult result, boolean mustSkip) {
    if (result.getStatus() != (mustSkip ? ITestResult.SKIP : ITestResult.SUCCESS)) {
      throw new AssertionError(
          "%s should %s, but %s"
              .formatted(
                  result.getName(),
                  mustSkip ? "be skipped" : "pass",
                  result.isSuccess() ? "passed" : "ended with " + result.getThrowable()),
          result.getThrowable());
    }
  }

  private static boolean isUntested(ITestResult result) {
    return result.getName().startsWith("untested_");
  }
}
