package io.phaseloop.bench;

import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.Result;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.format.OutputFormat;
import org.openjdk.jmh.runner.format.OutputFormatFactory;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** One JMH benchmark in one fork. */
public final class JmhRun implements Contender {
  public static final String ASYNC_FLAG = "--add-exports=java.base/jdk.internal.vm=ALL-UNNAMED";

  /** Without pre-touching, page faults swamp everything else on a virtual machine. */
  private static final String[] JVM_FLAGS = {
    "-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch", "--enable-native-access=ALL-UNNAMED", ASYNC_FLAG
  };

  private final String benchmark;
  private final String[] parameters;
  private Path jdk = Path.of(System.getProperty("java.home"));

  /** Each parameter is {@code name=value}. */
  public JmhRun(Class<?> type, String method, String... parameters) {
    this.benchmark = type.getName() + "." + method;
    this.parameters = parameters.clone();
  }

  /** Makes the fork run on another JDK than this one. */
  public JmhRun on(Path home) {
    jdk = home;
    return this;
  }

  @Override
  public Score measure(Settings settings) throws RunnerException {
    TimeValue iteration = TimeValue.milliseconds(settings.iterationMillis());
    ChainedOptionsBuilder options =
        new OptionsBuilder()
            .include(Pattern.quote(benchmark) + "$")
            .mode(Mode.AverageTime)
            .timeUnit(TimeUnit.NANOSECONDS)
            .forks(1)
            .jvm(jdk.resolve("bin/java").toString())
            .warmupIterations(Settings.WARM_UP_ITERATIONS)
            .warmupTime(iteration)
            .measurementIterations(Settings.MEASURED_ITERATIONS)
            .measurementTime(iteration)
            .jvmArgsPrepend(JVM_FLAGS)
            .jvmArgsAppend(settings.host().jvmFlags().toArray(String[]::new))
            .addProfiler(GCProfiler.class)
            .shouldFailOnError(true);
    for (String parameter : parameters) {
      String[] pair = parameter.split("=", 2);
      options.param(pair[0], pair[1]);
    }
    // A fork's warnings must not get between the rows of a table.
    OutputFormat warnings =
        OutputFormatFactory.createFormatInstance(System.err, VerboseMode.SILENT);
    RunResult run = new Runner(options.build(), warnings).runSingle();
    Result<?> allocation = run.getSecondaryResults().get("gc.alloc.rate.norm");
    return new Score(
        run.getPrimaryResult().getScore(), allocation == null ? 0 : allocation.getScore());
  }
}
