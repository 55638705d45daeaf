package io.phaseloop.internal.util;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class RosterTest {
  @Test
  void agreesWithAListAndLeavesEarlierSnapshotsAlone() {
    Random random = new Random(1);
    Roster<Integer> roster = new Roster<>();
    List<Integer> model = new ArrayList<>();
    List<Roster.Entry<Integer>> entries = new ArrayList<>();
    for (int step = 0; step < 10_000; step++) {
      List<Integer> snapshot = roster.snapshot();
      List<Integer> before = List.copyOf(model);
      int choice = random.nextInt(100);
      if (choice < 35 || entries.isEmpty()) {
        model.add(entries.size());
        entries.add(roster.add(entries.size()));
      } else if (choice < 99) {
        // Often one that has left already.
        int member = Math.max(0, entries.size() - 1 - random.nextInt(12));
        entries.get(member).remove();
        model.removeIf(each -> each == member);
      } else {
        roster.clear();
        model.clear();
      }
      assertThat(snapshot).isEqualTo(before);
      assertThat(roster.snapshot()).isEqualTo(model).hasSize(roster.size());
      assertThat(roster.isEmpty()).isEqualTo(model.isEmpty());
    }
  }
}
