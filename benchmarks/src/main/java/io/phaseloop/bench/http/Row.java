package io.phaseloop.bench.http;

import static io.phaseloop.bench.RatioTable.digits;
import static io.phaseloop.bench.RatioTable.verdict;
import static java.util.Objects.requireNonNull;

import io.phaseloop.bench.Settings;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/** What one piece of work cost in each set-up, and the tables that such rows make. */
record Row(String title, Target target, Map<SetUp, Cost> costs) {
  /** CPU time and wake-ups are those of one request or task. */
  record Cost(double cpuNanos, double p99Nanos, double wakeUps) {
    static double[] figures(ThreadUsage.Usage usage, Replies replies) {
      double count = (double) replies.count();
      return new double[] {usage.cpuNanos() / count, replies.p99Nanos(), usage.wakeUps() / count};
    }

    static Cost of(double[] figures) {
      return new Cost(figures[0], figures[1], figures[2]);
    }
  }

  /** How many times lower than stock's a cost should be; zero for no target. */
  record Target(boolean isP99, double byDefault, double shared) {
    static Target cpu(double byDefault, double shared) {
      return new Target(false, byDefault, shared);
    }

    static Target p99(double byDefault, double shared) {
      return new Target(true, byDefault, shared);
    }
  }

  /** The targets follow as prose, which {@code --write} leaves out of the page. */
  static void print(String name, String unit, List<Row> rows, Settings settings) {
    System.out.printf("%n### %s%s%n", name, settings.host().suffix());
    printTable(
        unit + " per CPU second (wake-ups for each)",
        rows,
        (row, setUp) ->
            String.format(
                Locale.ROOT,
                "%s (%.2f)",
                setUp == SetUp.STOCK
                    ? String.format(
                        Locale.ROOT,
                        "%,.0f",
                        Double.parseDouble(digits(1e9 / row.figure(setUp, Cost::cpuNanos))))
                    : String.format(Locale.ROOT, "%.2fx", row.gain(setUp, Cost::cpuNanos)),
                row.figure(setUp, Cost::wakeUps)));
    printTable("p99 in ms", rows, (row, setUp) -> digits(row.figure(setUp, Cost::p99Nanos) / 1e6));
    System.out.println();
    rows.forEach(Row::printTargets);
  }

  private interface Cell {
    String of(Row row, SetUp setUp);
  }

  private static void printTable(String what, List<Row> rows, Cell cell) {
    List<SetUp> setUps = List.copyOf(rows.get(0).costs.keySet());
    StringBuilder table = new StringBuilder("\n| " + what + " |");
    for (SetUp setUp : setUps) {
      String name = setUp.name();
      table.append(" " + name.charAt(0) + name.substring(1).toLowerCase(Locale.ROOT) + " |");
    }
    table.append("\n" + "|---".repeat(setUps.size() + 1) + "|");
    for (Row row : rows) {
      table.append("\n| " + row.title + " |");
      setUps.forEach(setUp -> table.append(" " + cell.of(row, setUp) + " |"));
    }
    System.out.println(table);
  }

  private void printTargets() {
    System.out.printf(
        "- %s, %s: default %s%s%n",
        title,
        target.isP99 ? "p99" : "CPU",
        against(SetUp.DEFAULT, target.byDefault),
        costs.containsKey(SetUp.SHARED) ? "; shared " + against(SetUp.SHARED, target.shared) : "");
  }

  private String against(SetUp setUp, double wanted) {
    double gain = gain(setUp, target.isP99 ? Cost::p99Nanos : Cost::cpuNanos);
    return digits(gain) + "x" + (wanted == 0 ? "" : ", target " + verdict(gain, wanted));
  }

  private double gain(SetUp setUp, ToDoubleFunction<Cost> figure) {
    return figure(SetUp.STOCK, figure) / figure(setUp, figure);
  }

  private double figure(SetUp setUp, ToDoubleFunction<Cost> figure) {
    return figure.applyAsDouble(requireNonNull(costs.get(setUp)));
  }
}
