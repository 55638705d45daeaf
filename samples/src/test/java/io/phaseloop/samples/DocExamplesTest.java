package io.phaseloop.samples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.phaseloop.Promise;
import io.phaseloop.internal.engine.NettyVersion;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Holds the docs and the Javadoc to the classes of {@link io.phaseloop.samples.docs}, and runs
 * those.
 */
class DocExamplesTest {
  private static final Path ROOT = Path.of("..");
  private static final Path EXAMPLES = Path.of("src/main/java/io/phaseloop/samples/docs");

  /** A page's Java block, and the output blocks between it and the next. */
  private record Quote(Path page, CodeBlock code, List<CodeBlock> outputs) {
    String place() {
      return ROOT.relativize(page) + ":" + code.line();
    }
  }

  @Test
  void everyJavaBlockOfTheDocsStandsInAnExample() throws IOException {
    List<Quote> unmatched = quotes();
    unmatched.addAll(javadocQuotes());
    for (String example : examples()) {
      String source = source(example);
      unmatched.removeIf(quote -> quote.code().standsIn(source));
    }

    assertThat(unmatched.stream().map(Quote::place))
        .as("Java blocks that no class in samples/%s holds line for line", EXAMPLES)
        .isEmpty();
  }

  @Test
  void mainTypesHaveAnExampleInTheirJavadoc() throws IOException {
    String types =
        """
        AbortSignal AsyncLocal Cluster Command Crypto Dns DuplexStream EventEmitter Fetch Fs Http Loop
        LoopFlowable LoopFlux LoopGroup LoopNetty LoopRxSchedulers LoopSchedulers Net Promise
        ReadableStream TestLoop Tls TransformStream Worker WorkerPool WritableStream Zlib
        """;

    assertThat(javadocQuotes())
        .map(quote -> quote.page().getFileName().toString().replace(".java", ""))
        .contains(types.strip().split("\\s+"));
  }

  @ParameterizedTest
  @CsvSource({"README.md, reactor", "docs/installing.md, main-job"})
  void xmlOfTheInstallStepsStandsInTheProjectThatChecksThem(String page, String project)
      throws IOException {
    String pom = Files.readString(ROOT.resolve(".ci/consumer/" + project + "/pom.xml"));

    assertThat(CodeBlock.allIn(Files.readString(ROOT.resolve(page))))
        .filteredOn(block -> block.language().equals("xml"))
        .isNotEmpty()
        // The check of versions pastes the cure into a project of its own.
        .allMatch(block -> block.standsIn(pom) || block.standsIn(NettyVersion.CURE_FOR_BOOT_3));
  }

  @ParameterizedTest
  @MethodSource("examples")
  void exampleRunsAndPrintsWhatTheDocsShow(String example, @TempDir Path directory)
      throws Exception {
    assumeTrue(
        Promise.isAsyncSupported() || !source(example).contains("Promise.async("),
        "This JDK has no async functions. .ci/check-await runs the example on one that has");
    String printed = run(example, directory);

    for (Quote quote : quotes()) {
      if (quote.code().standsIn(source(example))) {
        assertThat(quote.outputs())
            .as("The output after %s. %s printed:%n%s", quote.place(), example, printed)
            .allMatch(output -> output.standsIn(printed));
      }
    }
  }

  static List<String> examples() throws IOException {
    return filesIn(EXAMPLES, ".java").stream()
        .map(file -> file.getFileName().toString().replace(".java", ""))
        .filter(name -> !name.equals("package-info"))
        .toList();
  }

  private static String source(String example) throws IOException {
    return Files.readString(EXAMPLES.resolve(example + ".java"));
  }

  private static String run(String example, Path directory) throws ReflectiveOperationException {
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    PrintStream original = System.out;
    System.setOut(new PrintStream(printed, true, UTF_8));
    try {
      Class.forName("io.phaseloop.samples.docs." + example)
          .getMethod("main", String[].class)
          .invoke(null, (Object) new String[] {directory.toString()});
    } finally {
      System.setOut(original);
    }
    return printed.toString(UTF_8);
  }

  private static List<Quote> quotes() throws IOException {
    List<Path> pages = new ArrayList<>(filesIn(ROOT, "README.md"));
    pages.addAll(filesIn(ROOT.resolve("docs"), ".md"));
    List<Quote> quotes = new ArrayList<>();
    for (Path page : pages) {
      List<CodeBlock> outputs = null;
      for (CodeBlock block : CodeBlock.allIn(Files.readString(page))) {
        if (block.language().equals("java")) {
          outputs = new ArrayList<>();
          quotes.add(new Quote(page, block, outputs));
        } else if (block.language().equals("output") && outputs != null) {
          outputs.add(block);
        }
      }
    }
    return quotes;
  }

  /** An internal class may sketch a design in code that does not compile. */
  private static List<Quote> javadocQuotes() throws IOException {
    List<Quote> quotes = new ArrayList<>();
    for (String module : List.of("loop", "reactor-adapter", "rxjava-adapter")) {
      try (Stream<Path> files = Files.walk(ROOT.resolve(module + "/src/main/java"))) {
        for (Path file : files.filter(Files::isRegularFile).toList()) {
          if (!file.toString().contains("internal")) {
            CodeBlock.allInJavadoc(Files.readString(file))
                .forEach(block -> quotes.add(new Quote(file, block, List.of())));
          }
        }
      }
    }
    return quotes;
  }

  private static List<Path> filesIn(Path directory, String ending) throws IOException {
    if (!Files.isDirectory(directory)) {
      return List.of();
    }
    try (Stream<Path> files = Files.list(directory)) {
      return files.filter(file -> file.toString().endsWith(ending)).sorted().toList();
    }
  }
}
