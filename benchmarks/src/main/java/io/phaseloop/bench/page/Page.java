package io.phaseloop.bench.page;

import io.phaseloop.bench.Settings;
import java.util.ArrayList;
import java.util.List;

/** Markdown with tables under third-level headings: the performance page, or a run's output. */
public final class Page {
  private static final String HEADING = "### ";
  private static final String HARDWARE = "Measured on ";
  private static final String NOTE = "These figures are from ";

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
   * Takes in a run's tables, and leaves the prose. A table under a new heading goes to the end. A
   * run on other hardware than the page's, or with an unusual number of rounds, is noted under each
   * of its headings.
   *
   * @param whole whether the run had every row, so that those it lacks are gone and its hardware is
   *     the page's
   * @throws IllegalStateException if one heading would have figures that were measured differently
   */
  void update(Page run, boolean whole, int rounds) {
    String hardware =
        run.blocks.stream().filter(Page::isHardware).findFirst().orElseThrow().toString();
    if (whole) {
      blocks.replaceAll(old -> isHardware(old) ? hardware : old);
    }
    String where =
        blocks.contains(hardware)
            ? ""
            : " on " + hardware.substring(HARDWARE.length(), hardware.length() - 1);
    String note =
        where.isEmpty() && rounds == Settings.USUAL_ROUNDS
            ? ""
            : "%s%d %s%s.".formatted(NOTE, rounds, rounds == 1 ? "round" : "rounds", where);
    for (String heading : run.tables().stream().map(table -> table.heading).distinct().toList()) {
      List<Table> measured = run.tablesUnder(heading);
      if (!blocks.contains(HEADING + heading)) {
        blocks.addAll(List.of("", HEADING + heading));
      }
      if (replaceNote(heading, note)
          && !whole
          && !tablesUnder(heading).stream()
              .allMatch(old -> measured.stream().anyMatch(old::isReplacedBy))) {
        throw new IllegalStateException(
            "\"" + heading + "\" has figures from another set-up. Write all of its rows");
      }
      measured.forEach(table -> put(table, whole));
    }
  }

  /** Returns whether the heading had another note. An empty one stands for none. */
  private boolean replaceNote(String heading, String note) {
    int blank = blocks.indexOf(HEADING + heading) + 1;
    String old = "";
    if (blank + 1 < blocks.size()
        && blocks.get(blank + 1) instanceof String line
        && line.startsWith(NOTE)) {
      old = line;
      blocks.subList(blank, blank + 2).clear();
    }
    if (!note.isEmpty()) {
      blocks.addAll(blank, List.of("", note));
    }
    return !old.equals(note);
  }

  /** A new table goes to the end of its heading's section. */
  private void put(Table measured, boolean whole) {
    for (Table table : tables()) {
      if (table.identity().equals(measured.identity())) {
        table.update(measured, whole);
        return;
      }
    }
    int end = blocks.indexOf(HEADING + measured.heading) + 1;
    for (int i = end; i < blocks.size() && !blocks.get(i).toString().startsWith("#"); i++) {
      end = blocks.get(i).equals("") ? end : i + 1;
    }
    blocks.addAll(end, List.of("", measured));
  }

  private List<Table> tablesUnder(String heading) {
    return tables().stream().filter(table -> table.heading.equals(heading)).toList();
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
