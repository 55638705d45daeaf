package io.phaseloop.bench.page;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Markdown with tables under third-level headings: the performance page, or a run's output. */
public final class Page {
  private static final String HEADING = "### ";
  private static final String HARDWARE = "Measured on ";

  /** Each is a line of prose or a {@link Table}. */
  private final List<Object> blocks = new ArrayList<>();

  Page(String markdown) {
    String heading = "";
    for (String line : markdown.lines().toList()) {
      if (!line.startsWith("|")) {
        heading = line.startsWith(HEADING) ? line.substring(HEADING.length()) : heading;
        blocks.add(line);
      } else if (!blocks.isEmpty() && blocks.get(blocks.size() - 1) instanceof Table table) {
        table.add(line);
      } else {
        blocks.add(new Table(heading, line));
      }
    }
  }

  /** The line that says where a run was made. */
  public static String hardware(String description) {
    return HARDWARE + description + ".";
  }

  /**
   * Takes in a run's hardware and tables, and leaves the prose. A new table goes to the end.
   *
   * @param whole whether the run had every row, so that those it lacks are gone
   */
  void update(Page run, boolean whole) {
    run.blocks.stream()
        .filter(Page::isHardware)
        .forEach(line -> blocks.replaceAll(old -> isHardware(old) ? line : old));
    Map<List<String>, Table> own = new LinkedHashMap<>();
    tables().forEach(table -> own.put(table.identity(), table));
    for (Table measured : run.tables()) {
      Table table = own.get(measured.identity());
      if (table == null) {
        blocks.addAll(List.of("", HEADING + measured.heading, "", measured));
      } else {
        table.update(measured, whole);
      }
    }
  }

  List<Table> tables() {
    return blocks.stream().filter(Table.class::isInstance).map(Table.class::cast).toList();
  }

  private static boolean isHardware(Object block) {
    return block instanceof String line && line.startsWith(HARDWARE);
  }

  @Override
  public String toString() {
    return String.join("\n", blocks.stream().map(Object::toString).toList()) + "\n";
  }
}
