package io.phaseloop.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CpuQuotaTest {
  @TempDir Path root;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      0::/                    | cpu.max                   | max 100000   | false
      0::/                    | cpu.max                   | 50000 100000 | true
      0::/a/b                 | a/b/cpu.max               | 50000 100000 | true
      0::/a/b                 | a/cpu.max                 | 50000 100000 | true
      0::/a/b                 | other/cpu.max             | 50000 100000 | false
      0::/seen/from/host      | cpu.max                   | 50000 100000 | true
      4:cpu,cpuacct:/docker/x | cpu/cpu.cfs_quota_us      | -1           | false
      4:cpu,cpuacct:/docker/x | cpu/cpu.cfs_quota_us      | 50000        | true
      4:cpuacct,cpu:/a        | cpu/a/cpu.cfs_quota_us    | 50000        | true
      4:cpuset:/a             | cpu/a/cpu.cfs_quota_us    | 50000        | false
      """)
  void findsALimitOnItsOwnGroupOrAnAncestor(
      String membership, String file, String limit, boolean applies) throws IOException {
    write("proc/self/cgroup", "7:memory:/elsewhere\n\n" + membership);
    write("sys/fs/cgroup/" + file, limit);
    assertThat(CpuQuota.applies(root)).isEqualTo(applies);
  }

  @Test
  void systemWithoutControlGroupsHasNone() {
    assertThat(CpuQuota.applies(root)).isFalse();
  }

  @Test
  void limitThatCannotBeReadCountsAsOne() throws IOException {
    write("proc/self/cgroup", "0::/");
    Files.createDirectories(root.resolve("sys/fs/cgroup/cpu.max"));
    assertThat(CpuQuota.applies(root)).isTrue();
  }

  private void write(String file, String line) throws IOException {
    Files.createDirectories(root.resolve(file).getParent());
    Files.writeString(root.resolve(file), line + "\n");
  }
}
