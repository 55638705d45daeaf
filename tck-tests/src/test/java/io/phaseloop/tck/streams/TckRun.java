package io.phaseloop.tck.streams;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.regex.Pattern;
import org.testng.IHookCallBack;
import org.testng.IHookable;
import org.testng.ITestContext;
import org.testng.ITestListener;
import org.testng.ITestResult;
import org.testng.TestNG;
import org.testng.annotations.Factory;
import org.testng.xml.XmlClass;
import org.testng.xml.XmlSuite;
import org.testng.xml.XmlTest;

/**
 * Runs subjects through TestNG, for which the TCK is written, and keeps the result of each rule.
 * The rules mostly wait, so several subjects run at a time.
 */
public final class TckRun implements IHookable, ITestListener {
  private static final int SUBJECTS_AT_A_TIME = 8;

  /**
   * Rules whose wait is fixed and short, so that a stall of the machine fails them: 3.13 gives the
   * garbage collector 100 ms, and 3.9 looks for its error only once. A subject that breaks them
   * fails every attempt.
   */
  private static final Pattern IMPATIENT = Pattern.compile("_spec(309|313)_");

  private static final int IMPATIENT_ATTEMPTS = 5;

  private final Map<String, Subject> subjects = new ConcurrentHashMap<>();
  private final Map<String, Rig> rigs = new ConcurrentHashMap<>();
  private final Map<String, Map<String, ITestResult>> results = new ConcurrentHashMap<>();

  private TckRun() {}

  static TckRun of(List<Subject> subjects, Path folder) {
    TckRun run = new TckRun();
    XmlSuite suite = new XmlSuite();
    suite.setParallel(XmlSuite.ParallelMode.TESTS);
    suite.setThreadCount(SUBJECTS_AT_A_TIME);
    for (Subject subject : subjects) {
      run.subjects.put(subject.name(), subject);
      run.rigs.put(subject.name(), new Rig(folder));
      run.results.put(subject.name(), new ConcurrentSkipListMap<>());
      XmlTest test = new XmlTest(suite);
      test.setName(subject.name());
      test.setXmlClasses(List.of(new XmlClass(Verifications.class)));
    }
    TestNG testNg = new TestNG(false);
    testNg.setVerbose(0);
    testNg.setXmlSuites(List.of(suite));
    testNg.addListener(run);
    Verifications.run = run;
    testNg.run();
    return run;
  }

  /** By the name of the rule. */
  Map<String, ITestResult> resultsOf(Subject subject) {
    return results.get(subject.name());
  }

  @Override
  public void run(IHookCallBack rule, ITestResult result) {
    Rig rig = rigs.get(result.getTestContext().getName());
    int attempts = IMPATIENT.matcher(result.getName()).find() ? IMPATIENT_ATTEMPTS : 1;
    do {
      rig.start();
      try {
        rule.runTestMethod(result);
        if (result.getThrowable() == null) {
          rig.verify();
          return;
        }
      } finally {
        rig.stop();
      }
    } while (--attempts > 0);
  }

  @Override
  public void onTestSuccess(ITestResult result) {
    keep(result);
  }

  @Override
  public void onTestFailure(ITestResult result) {
    keep(result);
  }

  @Override
  public void onTestSkipped(ITestResult result) {
    keep(result);
  }

  private void keep(ITestResult result) {
    results.get(result.getTestContext().getName()).put(result.getName(), result);
  }

  /** TestNG takes classes and no objects, so it gets them from this factory. */
  public static final class Verifications {
    private static volatile TckRun run;

    @Factory
    public Object[] create(ITestContext test) {
      Rig rig = run.rigs.get(test.getName());
      return new Object[] {run.subjects.get(test.getName()).verification().apply(rig)};
    }
  }
}
