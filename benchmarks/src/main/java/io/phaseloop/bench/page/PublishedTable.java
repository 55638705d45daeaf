package io.phaseloop.bench.page;

import java.util.ArrayList;
import java.util.List;

/**
 * A table of the performance page. Its rows and columns choose what is published from the tables
 * that {@code ./bench} prints:
 *
 * <pre>{@code
 * <!-- bench, charted: Pool jobs; Pool streams -->
 * | Work | phaseloop | Node | Vert.x |
 * |---|---|---|---|
 * | SHA-256 of 1 GiB |
 * }</pre>
 *
 * <p>A row has the name that {@code ./bench} prints, or "table: name" where that would be
 * ambiguous. A column is one that it prints, or the name of a peer, which gets the ratio to that
 * peer. So a row is published by adding its name, and {@code --write} fills in the rest.
 *
 * @param sources the tables of {@code ./bench} that the rows come from
 * @param charted whether the chart shows the rows
 */
record PublishedTable(Table table, List<String> sources, boolean charted) {
  /** Whether phaseloop has a column, so that the other columns name the peers to measure. */
  boolean namesPeers() {
    return table.columns.contains("phaseloop");
  }

  /**
   * Replaces the figures of a row.
   *
   * @param work the row's name in the printed tables
   * @param printed what the row's source printed: one table, or several with the same rows
   */
  void fill(String row, String work, List<Table> printed) {
    Table measured =
        printed.stream()
            .filter(each -> printed.size() == 1 || firstColumn(each).equals(firstColumn(table)))
            .findFirst()
            .orElseThrow(() -> missing("table that starts with", firstColumn(table)));
    List<List<String>> lines = measured.rows.get(work);
    if (lines == null) {
      throw missing("row", work);
    }
    int peer = measured.columns.indexOf("Peer");
    int ratio = measured.columns.indexOf("Ratio");
    List<List<String>> filled = new ArrayList<>();
    for (List<String> line : peer < 0 ? lines : lines.subList(0, 1)) {
      List<String> cells = new ArrayList<>(List.of(filled.isEmpty() ? row : ""));
      for (String column : table.columns.subList(1, table.columns.size())) {
        int index = measured.columns.indexOf(column);
        if (index >= 0) {
          cells.add(line.get(index));
        } else if (peer >= 0) {
          cells.add(
              lines.stream()
                  .filter(each -> each.get(peer).equals(column))
                  .map(each -> each.get(ratio))
                  .findFirst()
                  .orElse(""));
        } else {
          throw missing("column", column);
        }
      }
      filled.add(cells);
    }
    if (peer >= 0 && filled.get(0).stream().noneMatch(Chart::isRatio)) {
      throw missing("peer of the page's for", work);
    }
    table.rows.put(row, filled);
  }

  private static String firstColumn(Table table) {
    return table.columns.get(0);
  }

  private IllegalStateException missing(String kind, String name) {
    return new IllegalStateException(
        "The run has no %s \"%s\", which the page needs under \"%s\""
            .formatted(kind, name, table.heading));
  }
}
