package io.phaseloop.bench.page;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.phaseloop.bench.Settings;
import io.phaseloop.bench.Suite;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Saves what each suite prints as soon as it ends, so that a run that is cut short loses little.
 */
public final class PageWriter {
  private final Path page;
  private final Path chart;
  private final String hardware;
  private final boolean whole;

  /** See {@link Page#update} for {@code whole}. */
  public PageWriter(Path folder, String hardware, boolean whole) {
    this.page = folder.resolve("performance.md");
    this.chart = folder.resolve("performance.svg");
    this.hardware = hardware;
    this.whole = whole;
  }

  public void publish(Suite suite, Settings settings) throws Exception {
    PrintStream console = System.out;
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    System.setOut(new PrintStream(printed, true, UTF_8));
    try {
      suite.run(settings);
    } finally {
      System.setOut(console);
      console.print(printed.toString(UTF_8));
    }
    Page updated = new Page(Files.readString(page));
    updated.update(new Page(hardware + "\n" + printed.toString(UTF_8)), whole, settings.rounds());
    Files.writeString(page, updated.toString());
    Files.writeString(chart, Chart.of(updated));
  }
}
