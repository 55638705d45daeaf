package io.phaseloop.bench.page;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Markdown, as prose and tables: the performance page, or what a run has printed. */
final class Page {
  private static final Pattern MARKER = Pattern.compile("<!-- bench(, charted)?: (.*) -->");
  private static final List<String> RUN_COLUMNS = List.of("Tables of `./bench`", "Rounds", "On");
  private static final String SEPARATOR = "; ";

  /** Each is a line of prose or a {@link Table}. */
  private final List<Object> blocks = new ArrayList<>();

  private final List<PublishedTable> published = new ArrayList<>();

  Page(String markdown) {
    String heading = "";
    Matcher marker = MARKER.matcher("");
    for (String line : markdown.lines().toList()) {
      if (!line.startsWith("|")) {
        heading = line.startsWith("#") ? line.replaceFirst("#+ *", "") : heading;
        marker = line.isEmpty() ? marker : MARKER.matcher(line);
        blocks.add(line);
      } else if (!blocks.isEmpty() && blocks.get(blocks.size() - 1) instanceof Table table) {
        table.add(line);
      } else {
        Table table = new Table(heading, line);
        blocks.add(table);
        if (marker.matches()) {
          published.add(new PublishedTable(table, names(marker.group(2)), marker.group(1) != null));
          marker = MARKER.matcher("");
        }
      }
    }
  }

  /** The tables that stand under a {@code <!-- bench: ... -->} comment. */
  List<PublishedTable> published() {
    return published;
  }

  List<Table> tables() {
    return blocks.stream().filter(Table.class::isInstance).map(Table.class::cast).toList();
  }

  /**
   * Records how a table of {@code ./bench} was measured. The page lists this once, with a line for
   * each machine and number of rounds.
   */
  void recordRun(String source, int rounds, String hardware) {
    Table runs =
        tables().stream()
            .filter(table -> table.columns.equals(RUN_COLUMNS))
            .findFirst()
            .orElseThrow(() -> new IllegalStateException("The page needs a table " + RUN_COLUMNS));
    List<String> how = List.of(Integer.toString(rounds), hardware);
    List<List<String>> lines = new ArrayList<>();
    runs.rows.values().forEach(lines::addAll);
    if (lines.stream().noneMatch(line -> line.subList(1, 3).equals(how))) {
      lines.add(List.of("", how.get(0), how.get(1)));
    }
    runs.rows.clear();
    for (List<String> line : lines) {
      boolean isThisRun = line.subList(1, 3).equals(how);
      List<String> sources =
          published.stream()
              .flatMap(table -> table.sources().stream())
              .distinct()
              .filter(each -> each.equals(source) ? isThisRun : names(line.get(0)).contains(each))
              .toList();
      if (!sources.isEmpty()) {
        runs.add("|%s|%s|%s|".formatted(String.join(SEPARATOR, sources), line.get(1), line.get(2)));
      }
    }
  }

  private static List<String> names(String list) {
    return List.of(list.split(SEPARATOR));
  }

  @Override
  public String toString() {
    return String.join("\n", blocks.stream().map(Object::toString).toList()) + "\n";
  }
}
