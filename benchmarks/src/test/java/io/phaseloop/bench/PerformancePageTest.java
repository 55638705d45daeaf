package io.phaseloop.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.phaseloop.bench.page.PageWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PerformancePageTest {
  private static final String PAGE =
      """
      ## Small things

      <!-- bench, charted: Tasks; Jobs, no spinning -->

      | Work | phaseloop | stock | Netty |
      |---|---|---|---|
      | Tasks: both | old | | |
      | a<b | old | | |
      | Jobs: both | old | | |

      Prose.

      <!-- bench: Service -->

      | p99 | Server | Time |
      |---|---|---|
      | Plain | old | |

      | Tables of `./bench` | Rounds | On |
      |---|---|---|
      | Tasks; Jobs, no spinning; Service | 3 | old |
      """;

  private static final String SERVICE =
      """
      ### Service

      | CPU | Server | Time | Target |
      |---|---|---|---|
      | Plain | ours | 7 | |

      | p99 | Server | Time | Target |
      |---|---|---|---|
      | Plain | ours | 1 | 2, **missed** |
      | | stock | 5 | |
      """;

  @TempDir Path folder;

  private final List<String> measured = new ArrayList<>();

  private final List<Suite> suites =
      List.of(
          new RatioTable("Tasks", List.of(row("both", 10), row("a<b", 40), row("unpublished", 1))),
          new RatioTable("Jobs", List.of(row("both", 5))),
          settings -> System.out.print(settings.selects("Service", "Plain") ? SERVICE : ""));

  private Comparison row(String work, double nanos) {
    return Comparison.of(work, taking(nanos, work))
        .against("stock", taking(80, "stock"), 100)
        .against("over Netty", taking(1, "over Netty"))
        .against("Netty", taking(20, "Netty"));
  }

  private Contender taking(double nanos, String name) {
    return settings -> {
      measured.add(name + settings.host().suffix());
      return new Score(nanos, Double.NaN);
    };
  }

  @BeforeEach
  void writePage() throws IOException {
    Files.writeString(folder.resolve("performance.md"), PAGE);
  }

  private static Settings settings(String regex) {
    return Main.parse(new ArrayDeque<>(List.of("--rounds", "1", regex)));
  }

  private PageWriter writer(String regex) throws Exception {
    return new PageWriter(folder, suites, settings(regex));
  }

  private String page() throws IOException {
    return Files.readString(folder.resolve("performance.md"));
  }

  @Test
  void everyRowOfTheRealPageHasItsBenchmark() {
    assertThatCode(() -> new PageWriter(Path.of("..", "docs"), Main.suites(), settings("")))
        .doesNotThrowAnyException();
  }

  @Test
  void measuresJustThePagesRowsAndPeersAndLeavesOutTargets() throws Exception {
    writer("").measure("new");
    assertThat(String.join("; ", measured))
        .isEqualTo(
            "both; stock; Netty; a<b; stock; Netty; "
                + "both, no spinning; stock, no spinning; Netty, no spinning");
    assertThat(page())
        .isEqualTo(
            PAGE.replace("Tasks: both | old | |", "Tasks: both | 10 ns | 8x | 2x")
                .replace("a<b | old | |", "a<b | 40 ns | 2x | 0.5x")
                .replace("Jobs: both | old | |", "Jobs: both | 5 ns | 16x | 4x")
                .replace("| Plain | old | |", "| Plain | ours | 1 |\n| | stock | 5 |")
                .replace("| 3 | old |", "| 1 | new |"));
    assertThat(Files.readString(folder.resolve("performance.svg")))
        .containsSubsequence(
            ">Small things<", ">Tasks: both<", ">a&lt;b<", ">2x stock, 0.5x Netty<")
        .doesNotContain("Plain");
  }

  @Test
  void patternSelectsWholeTablesAndThePageSaysHowEachWasMeasured() throws Exception {
    writer("a<b").measure("new");
    assertThat(page())
        .contains("| Tasks: both | 10 ns |", "| Jobs: both | old |", "| Plain | old |")
        .endsWith("| Jobs, no spinning; Service | 3 | old |\n| Tasks | 1 | new |\n");
  }

  @Test
  void unknownRowFailsBeforeAnythingIsMeasured() throws Exception {
    Files.writeString(folder.resolve("performance.md"), PAGE.replace("a<b", "renamed"));
    assertThatIllegalStateException().isThrownBy(() -> writer("")).withMessageContaining("renamed");
    assertThat(measured).isEmpty();
  }

  @Test
  void tableThatCannotBeWrittenKeepsItsFiguresAndStopsNoOther() throws Exception {
    Files.writeString(folder.resolve("performance.md"), PAGE.replace("stock | Netty", "a | b"));
    assertThatIllegalStateException().isThrownBy(() -> writer("").measure("new"));
    assertThat(page()).contains("| a<b | old |", "| Plain | ours | 1 |");
  }

  @Test
  void savedOutputIsPublishedWithItsOwnMachine() throws Exception {
    assertThatIllegalStateException()
        .isThrownBy(() -> writer("").copyFrom("A rough look on saved.\n" + SERVICE));
    writer("").copyFrom("Noise\n" + PageWriter.runStart(2, "saved") + "\n" + SERVICE);
    assertThat(measured).isEmpty();
    assertThat(page()).contains("| Plain | ours | 1 |").endsWith("| Service | 2 | saved |\n");
  }
}
