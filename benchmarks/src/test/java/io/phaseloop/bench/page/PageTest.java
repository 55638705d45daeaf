package io.phaseloop.bench.page;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PageTest {
  private static final String TABLE = "### Tasks\n\n| Work | Peer | Ratio |\n|---|---|---|\n";
  private static final String KEPT = "| a<b | stock | 9x |\n| | Netty | 0.5x |\n";

  private final Page page =
      new Page(
          "Measured on old.\n" + TABLE + KEPT + "| c | stock | 1x |\n| | Netty | 1x |\n\nWhy.\n");
  private final Page run = new Page("Measured on new.\n" + TABLE + "| c | stock | 3x |\n");

  @Test
  void partOfARunReplacesItsRowsAlone() {
    page.update(run, false);
    assertThat(page)
        .hasToString("Measured on new.\n" + TABLE + KEPT + "| c | stock | 3x |\n\nWhy.\n");
  }

  @Test
  void wholeRunDropsOtherRowsAndAddsNewTables() {
    String more = "\n### Idle\n\n| Work | CPU |\n|---|---|\n| d | 0 |\n";
    page.update(new Page(run + more), true);
    assertThat(page)
        .hasToString("Measured on new.\n" + TABLE + "| c | stock | 3x |\n\nWhy.\n" + more);
  }

  @Test
  void chartRanksByTheBestPeerAndKeepsNamesAsText() {
    assertThat(Chart.of(page))
        .containsSubsequence(
            ">Tasks: c<", ">1x stock<", ">Tasks: a&lt;b<", ">0.5x Netty (9x stock)<");
  }

  @Test
  void figuresOfTwoMachinesAreNotMixed(@TempDir Path folder) throws IOException {
    Files.writeString(folder.resolve("performance.md"), page.toString());
    assertThatIllegalStateException()
        .isThrownBy(() -> new PageWriter(folder, "Measured on new.", false))
        .withMessageContaining("another set-up");
  }
}
