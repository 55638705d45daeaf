package io.phaseloop.bench.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.phaseloop.bench.Score;
import io.phaseloop.bench.Settings;
import io.phaseloop.bench.Suite;
import io.phaseloop.bench.http.Row.Cost;
import io.phaseloop.bench.http.ShortTaskRun.Mix;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** How long short tasks take on a scheduler that also has long ones. */
public final class ShortTaskSuite implements Suite {
  private static final String NAME = "Short tasks beside long ones";
  private static final List<SetUp> SET_UPS = List.of(SetUp.STOCK, SetUp.DEFAULT, SetUp.SHARED);

  @Override
  public void run(Settings settings) throws IOException, InterruptedException {
    List<Row> rows = new ArrayList<>();
    for (Mix mix : Mix.values()) {
      if (settings.selects(NAME, mix.title)) {
        rows.add(measure(mix, settings));
      }
    }
    if (!rows.isEmpty()) {
      Row.print(NAME, "Tasks", rows, settings);
    }
  }

  private static Row measure(Mix mix, Settings settings) throws IOException, InterruptedException {
    Map<SetUp, List<Cost>> runs = new EnumMap<>(SetUp.class);
    for (int round = 0; round < settings.rounds(); round++) {
      for (SetUp setUp : SET_UPS) {
        runs.computeIfAbsent(setUp, key -> new ArrayList<>()).add(runOnce(mix, setUp, settings));
      }
    }
    Map<SetUp, Cost> costs = new EnumMap<>(SetUp.class);
    runs.forEach(
        (setUp, all) ->
            costs.put(
                setUp,
                new Cost(
                    Score.median(all, Cost::cpuNanos),
                    Score.median(all, Cost::p99Nanos),
                    Score.median(all, Cost::wakeUps))));
    return new Row(mix.title, Row.Target.p99(mix.defaultTarget, mix.sharedTarget), costs);
  }

  private static Cost runOnce(Mix mix, SetUp setUp, Settings settings)
      throws IOException, InterruptedException {
    String seconds = settings.quick() ? "1" : "2";
    List<String> java =
        Server.java(List.of(), ShortTaskRun.class, mix.name(), setUp.name(), seconds);
    Process run =
        new ProcessBuilder(settings.host().confine(java))
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    List<String> figures = run.inputReader(UTF_8).lines().toList();
    if (run.waitFor() != 0) {
      throw new IOException("%s failed on %s".formatted(mix, setUp));
    }
    return Cost.of(figures.stream().mapToDouble(Double::parseDouble).toArray());
  }
}
