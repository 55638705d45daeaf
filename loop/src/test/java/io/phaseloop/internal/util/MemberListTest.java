package io.phaseloop.internal.util;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class MemberListTest {
  @Test
  void agreesWithAListAndLeavesEarlierSnapshotsAlone() {
    Random random = new Random(1);
    MemberList<Integer> members = new MemberList<>();
    List<Integer> model = new ArrayList<>();
    List<MemberList.Entry<Integer>> entries = new ArrayList<>();
    for (int step = 0; step < 10_000; step++) {
      List<Integer> snapshot = members.snapshot();
      List<Integer> before = List.copyOf(model);
      int choice = random.nextInt(100);
      if (choice < 35 || entries.isEmpty()) {
        model.add(entries.size());
        entries.add(members.add(entries.size()));
      } else if (choice < 99) {
        // Often one that has left already.
        int member = Math.max(0, entries.size() - 1 - random.nextInt(12));
        entries.get(member).remove();
        model.removeIf(each -> each == member);
      } else {
        members.clear();
        model.clear();
      }
      assertThat(snapshot).isEqualTo(before);
      assertThat(members.snapshot()).isEqualTo(model).hasSize(members.size());
      assertThat(members.isEmpty()).isEqualTo(model.isEmpty());
    }
  }
}
