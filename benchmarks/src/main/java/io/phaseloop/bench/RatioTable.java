package io.phaseloop.bench;

import io.phaseloop.bench.Comparison.Peer;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Measures comparisons, with the contenders taking turns, and prints a row for each. */
public record RatioTable(String name, List<Comparison> comparisons) implements Suite {
  @Override
  public void run(Settings settings) throws Exception {
    List<Comparison> chosen =
        comparisons.stream().filter(each -> settings.selects(name, each.work())).toList();
    if (!chosen.isEmpty()) {
      if (settings.host() == Host.ONE_CORE) {
        System.err.println("\"" + name + "\" is left out: it cannot be held to one core");
        return;
      }
      System.out.printf(
          "%n### %s%n%n| Work | phaseloop | Peer | Its cost | Ratio | Target |%n%s|%n",
          name + settings.host().suffix(), "|---".repeat(6));
    }
    for (Comparison comparison : chosen) {
      print(comparison, settings);
    }
  }

  private static void print(Comparison comparison, Settings settings) throws Exception {
    List<Peer> peers =
        comparison.peers().stream().filter(p -> settings.peers().matcher(p.name()).find()).toList();
    List<Contender> contenders = new ArrayList<>(List.of(comparison.ours()));
    peers.forEach(peer -> contenders.add(peer.contender()));
    List<Score> scores = measureInTurns(contenders, settings);
    Score ours = scores.get(0);
    String head = comparison.work() + " | " + cost(ours);
    if (peers.isEmpty()) {
      System.out.printf("| %s | | | | |%n", head);
    }
    for (int i = 0; i < peers.size(); i++) {
      Score theirs = scores.get(i + 1);
      double ratio = theirs.nanos() / ours.nanos();
      System.out.printf(
          "| %s | %s | %s | %sx | %s |%n",
          i == 0 ? head : "|",
          peers.get(i).name(),
          cost(theirs),
          digits(ratio),
          verdict(ratio, peers.get(i).target()));
    }
  }

  private static List<Score> measureInTurns(List<Contender> contenders, Settings settings)
      throws Exception {
    List<List<Score>> runs = new ArrayList<>();
    contenders.forEach(each -> runs.add(new ArrayList<>()));
    for (int round = 0; round < settings.rounds(); round++) {
      for (int i = 0; i < contenders.size(); i++) {
        runs.get(i).add(contenders.get(i).measure(settings));
      }
    }
    return runs.stream().map(Score::median).toList();
  }

  /** The target as text, marked if the ratio falls short of it. */
  public static String verdict(double ratio, double target) {
    return target == 0 ? "" : digits(target) + "x" + (ratio < target ? ", **missed**" : "");
  }

  /** A number to three significant digits. */
  public static String digits(double number) {
    return new BigDecimal(number, new MathContext(3)).stripTrailingZeros().toPlainString();
  }

  private static String cost(Score score) {
    double nanos = score.nanos();
    String time =
        nanos >= 1e6
            ? digits(nanos / 1e6) + " ms"
            : nanos >= 1e3 ? digits(nanos / 1e3) + " us" : digits(nanos) + " ns";
    return Double.isNaN(score.bytes())
        ? time
        : String.format(Locale.ROOT, "%s, %,.0f B", time, score.bytes());
  }
}
