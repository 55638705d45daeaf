package io.phaseloop.bench.page;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.phaseloop.bench.Host;
import io.phaseloop.bench.Settings;
import io.phaseloop.bench.Suite;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Measures the rows that the performance page has, and rewrites their figures and the chart. {@link
 * PublishedTable} describes how the page names them.
 *
 * <p>All of the page's rows from one table of {@code ./bench} are measured together, so that the
 * page can say how that table was measured. The page is saved after each table, so a run that is
 * cut short loses little.
 */
public final class PageWriter {
  private static final Pattern RUN_START =
      Pattern.compile("^Measured in (\\d+) rounds? on (.*)\\.$", Pattern.MULTILINE);

  /** A table of {@code ./bench}, with the names by which its rows are selected. */
  private record Source(Suite suite, String table, Host host, Set<String> selectors) {
    String name() {
      return table + host.suffix();
    }

    /** Some selectors stand for several rows, whose names continue after a comma. */
    Optional<String> selectorOf(String work) {
      return selectors.stream()
          .filter(each -> work.equals(each) || work.startsWith(each + ", `"))
          .max(Comparator.comparingInt(String::length));
    }
  }

  /** A row of the page, with its name in its source. */
  private record Row(PublishedTable table, String name, Source source, String work) {}

  private final Path pageFile;
  private final Path chartFile;
  private final Settings settings;
  private final Map<String, Source> sources = new LinkedHashMap<>();

  /**
   * Measures nothing yet.
   *
   * @throws IllegalStateException if the page has a row that no suite measures
   */
  public PageWriter(Path folder, List<Suite> suites, Settings settings) throws Exception {
    this.pageFile = folder.resolve("performance.md");
    this.chartFile = folder.resolve("performance.svg");
    this.settings = settings;
    for (Suite suite : suites) {
      // A suite asks about each of its rows, and does nothing if none is selected.
      suite.run(settings.narrowed(Host.WHOLE, (table, row) -> note(suite, table, row), ""));
    }
    rowsOf(readPage());
  }

  /** The first line of a run's output. */
  public static String runStart(int rounds, String hardware) {
    return "Measured in %d %s on %s.".formatted(rounds, rounds == 1 ? "round" : "rounds", hardware);
  }

  /** Measures and publishes each source of which the settings select a published row. */
  public void measure(String hardware) throws Exception {
    List<Row> rows = rowsOf(readPage());
    IllegalStateException failures = new IllegalStateException("Some tables were not written");
    for (Source source : selectedSources(rows)) {
      try {
        publish(source, run(source, from(source, rows)), settings.rounds(), hardware);
      } catch (Exception e) {
        System.err.println(source.name() + " was not written: " + e);
        failures.addSuppressed(e);
      }
    }
    if (failures.getSuppressed().length > 0) {
      throw failures;
    }
  }

  /** Publishes the selected sources that are in the saved output of one run, or of several. */
  public void copyFrom(String output) throws IOException {
    boolean found = false;
    for (String run : output.split("(?m)(?=^Measured in )", -1)) {
      Matcher start = RUN_START.matcher(run);
      if (start.lookingAt()) {
        for (Source source : selectedSources(rowsOf(readPage()))) {
          if (!tablesOf(source, run).isEmpty()) {
            publish(source, run, Integer.parseInt(start.group(1)), start.group(2));
            found = true;
          }
        }
      }
    }
    if (!found) {
      throw new IllegalStateException("The file holds no full run of a selected table of the page");
    }
  }

  private boolean note(Suite suite, String table, String row) {
    for (Host host : Host.values()) {
      Source source = new Source(suite, table, host, new LinkedHashSet<>());
      sources.computeIfAbsent(source.name(), name -> source).selectors.add(row);
    }
    return false;
  }

  private Page readPage() throws IOException {
    return new Page(Files.readString(pageFile));
  }

  private List<Row> rowsOf(Page page) {
    List<Row> rows = new ArrayList<>();
    for (PublishedTable table : page.published()) {
      table.table().rows.keySet().forEach(name -> rows.add(locate(table, name)));
    }
    return rows;
  }

  private Row locate(PublishedTable table, String name) {
    List<Row> found = new ArrayList<>();
    for (String sourceName : table.sources()) {
      Source source = sources.get(sourceName);
      if (source == null) {
        throw new IllegalStateException("./bench has no table \"" + sourceName + "\"");
      }
      String work = name.replaceFirst("^" + Pattern.quote(source.table + ": "), "");
      if (source.selectorOf(work).isPresent()) {
        found.add(new Row(table, name, source, work));
      }
    }
    if (found.size() != 1) {
      throw new IllegalStateException(
          "The page's row \"%s\" must be in exactly one of the tables %s, but is in %d"
              .formatted(name, table.sources(), found.size()));
    }
    return found.get(0);
  }

  private List<Source> selectedSources(List<Row> rows) {
    List<Source> selected =
        rows.stream()
            .filter(row -> settings.selects(row.source.name(), row.work))
            .map(Row::source)
            .distinct()
            .toList();
    if (selected.isEmpty()) {
      throw new IllegalStateException("No row of the page matches");
    }
    return selected;
  }

  private static List<Row> from(Source source, List<Row> rows) {
    return rows.stream().filter(row -> row.source.equals(source)).toList();
  }

  /** Returns what the source prints for these rows and their peers. */
  private String run(Source source, List<Row> rows) throws Exception {
    Set<String> selectors =
        rows.stream().flatMap(r -> source.selectorOf(r.work).stream()).collect(Collectors.toSet());
    String peers =
        rows.stream().allMatch(row -> row.table.namesPeers())
            ? rows.stream()
                .flatMap(row -> row.table.table().columns.stream())
                .map(Pattern::quote)
                .collect(Collectors.joining("|", "^(", ")$"))
            : "";
    PrintStream console = System.out;
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    System.setOut(new PrintStream(printed, true, UTF_8));
    try {
      source.suite.run(
          settings.narrowed(
              source.host,
              (table, row) -> table.equals(source.table) && selectors.contains(row),
              peers));
    } finally {
      System.setOut(console);
      console.print(printed.toString(UTF_8));
    }
    return printed.toString(UTF_8);
  }

  private static List<Table> tablesOf(Source source, String output) {
    return new Page(output).tables().stream().filter(t -> t.heading.equals(source.name())).toList();
  }

  private void publish(Source source, String output, int rounds, String hardware)
      throws IOException {
    Page page = readPage();
    List<Table> printed = tablesOf(source, output);
    from(source, rowsOf(page)).forEach(row -> row.table.fill(row.name, row.work, printed));
    page.recordRun(source.name(), rounds, hardware);
    Files.writeString(pageFile, page.toString());
    Files.writeString(chartFile, Chart.of(page));
  }
}
