package io.phaseloop.bench.page;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import org.junit.jupiter.api.Test;

class PageTest {
  private static final String TABLE = "### Tasks\n\n| Work | Peer | Ratio |\n|---|---|---|\n";
  private static final String KEPT = "| a<b | stock | 9x |\n| | Netty | 0.5x |\n";

  private final Page page =
      new Page(
          "Measured on old.\n" + TABLE + KEPT + "| c | stock | 1x |\n| | Netty | 1x |\n\nWhy.\n");
  private final Page run = new Page("Measured on new.\n" + TABLE + "| c | stock | 3x |\n");

  @Test
  void partOfARunReplacesItsRowsAlone() {
    page.update(new Page(run.toString().replace("new", "old")), false, 3);
    assertThat(page)
        .hasToString("Measured on old.\n" + TABLE + KEPT + "| c | stock | 3x |\n\nWhy.\n");
  }

  @Test
  void wholeRunDropsOtherRowsAndAddsNewTables() {
    String more = "\n### Idle\n\n| Work | CPU |\n|---|---|\n| d | 0 |\n";
    page.update(new Page(run + more), true, 3);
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
  void figuresOfTwoMachinesAreNotMixed() {
    assertThatIllegalStateException()
        .isThrownBy(() -> page.update(run, false, 3))
        .withMessageContaining("another set-up");
  }

  @Test
  void tableSaysHowItWasMeasuredUnlessThatIsAsThePageSays() {
    String start = "Measured on old.\n\n### Idle\n";
    String table = "\n| Work | CPU |\n|---|---|\n| d | 0 |\n";
    String end = "\n## Next\n";
    Page empty = new Page(start + end);
    empty.update(new Page(start.replace("old", "new") + table), false, 3);
    assertThat(empty)
        .hasToString(start + "\nThese figures are from 3 rounds on new.\n" + table + end);
    empty.update(new Page(start + table), false, 1);
    assertThat(empty).hasToString(start + "\nThese figures are from 1 round.\n" + table + end);
    empty.update(new Page(start + table), false, 3);
    assertThat(empty).hasToString(start + table + end);
  }
}
