package io.phaseloop.bench.page;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * A Markdown table. A row is named by its first cell, and includes the lines below it whose first
 * cell is empty.
 */
final class Table {
  /** The nearest heading above the table. */
  final String heading;

  final List<String> columns;

  /** The cells of each line of each row. Every line has a cell for each column. */
  final Map<String, List<List<String>>> rows = new LinkedHashMap<>();

  private List<List<String>> lastRow = new ArrayList<>();

  Table(String heading, String header) {
    this.heading = heading;
    this.columns = cells(header);
  }

  void add(String line) {
    if (line.startsWith("|-")) {
      return;
    }
    List<String> cells = cells(line);
    while (cells.size() < columns.size()) {
      cells.add("");
    }
    if (!cells.get(0).isEmpty()) {
      lastRow = rows.computeIfAbsent(cells.get(0), name -> new ArrayList<>());
    }
    lastRow.add(cells);
  }

  private static List<String> cells(String line) {
    return Arrays.stream(line.strip().substring(1).split("\\|"))
        .map(String::strip)
        .collect(Collectors.toCollection(ArrayList::new));
  }

  private static String line(List<String> cells) {
    return cells.stream()
        .map(cell -> cell.isEmpty() ? " " : " " + cell + " ")
        .collect(Collectors.joining("|", "|", "|"));
  }

  @Override
  public String toString() {
    List<String> lines =
        new ArrayList<>(List.of(line(columns), "|---".repeat(columns.size()) + "|"));
    rows.values().forEach(row -> row.forEach(cells -> lines.add(line(cells))));
    return String.join("\n", lines);
  }
}
