package io.phaseloop.bench.http;

import io.phaseloop.bench.Score;
import io.phaseloop.bench.Settings;
import java.util.List;

/** Measures running servers by turns, so that a slow moment of the machine favours none. */
public final class Turns {
  /** Some figures of one server. */
  public interface Measurement {
    double[] of(Server server) throws Exception;
  }

  private Turns() {}

  /** For each server, the median of each figure over rounds in which the servers take turns. */
  public static double[][] medians(List<Server> servers, Settings settings, Measurement measurement)
      throws Exception {
    double[][][] rounds = new double[servers.size()][settings.rounds()][];
    for (int round = 0; round < settings.rounds(); round++) {
      for (int i = 0; i < servers.size(); i++) {
        rounds[i][round] = measurement.of(servers.get(i));
      }
    }
    double[][] medians = new double[servers.size()][rounds[0][0].length];
    for (int i = 0; i < servers.size(); i++) {
      for (int figure = 0; figure < medians[i].length; figure++) {
        int column = figure;
        medians[i][figure] = Score.median(List.of(rounds[i]), round -> round[column]);
      }
    }
    return medians;
  }
}
