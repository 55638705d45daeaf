package io.phaseloop.bench.page;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A Markdown table. A row is named by its first cell, and takes in the lines that have none. */
final class Table {
  final String heading;
  private final String header;
  private final Map<String, List<String>> rows = new LinkedHashMap<>();
  private List<String> latest = new ArrayList<>();

  Table(String heading, String header) {
    this.heading = heading;
    this.header = header;
  }

  void add(String line) {
    if (line.startsWith("|-")) {
      return;
    }
    String name = cells(line).get(0);
    if (!name.isEmpty()) {
      latest = rows.computeIfAbsent(name, key -> new ArrayList<>());
    }
    latest.add(line);
  }

  List<String> identity() {
    return List.of(heading, header);
  }

  List<String> columns() {
    return cells(header);
  }

  /** The cells of each line of each row. */
  List<List<List<String>>> rows() {
    return rows.values().stream().map(lines -> lines.stream().map(Table::cells).toList()).toList();
  }

  boolean isReplacedBy(Table measured) {
    return identity().equals(measured.identity())
        && measured.rows.keySet().containsAll(rows.keySet());
  }

  void update(Table measured, boolean whole) {
    if (whole) {
      rows.clear();
    }
    rows.putAll(measured.rows);
  }

  private static List<String> cells(String line) {
    return Arrays.stream(line.substring(1, line.length() - 1).split("\\|", -1))
        .map(String::strip)
        .toList();
  }

  @Override
  public String toString() {
    List<String> lines = new ArrayList<>(List.of(header, "|---".repeat(columns().size()) + "|"));
    rows.values().forEach(lines::addAll);
    return String.join("\n", lines);
  }
}
