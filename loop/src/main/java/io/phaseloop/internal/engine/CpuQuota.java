package io.phaseloop.internal.engine;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;

/** Tells whether a Linux control group limits this process's CPU time. */
final class CpuQuota {
  private CpuQuota() {}

  /** Looks under the given root of the file system. What cannot be read counts as a quota. */
  static boolean applies(Path root) {
    Path membership = root.resolve("proc/self/cgroup");
    Path mount = root.resolve("sys/fs/cgroup");
    if (!Files.exists(membership)) {
      return false;
    }
    try {
      for (String line : Files.readAllLines(membership)) {
        // id:controllers:/path, with no controllers in version 2.
        String[] fields = line.split(":/?", 3);
        if (fields.length < 3) {
          continue;
        }
        if (fields[1].isEmpty() && limited(mount, fields[2], "cpu.max", "max")) {
          return true;
        }
        if (List.of(fields[1].split(",", -1)).contains("cpu")
            && limited(mount.resolve("cpu"), fields[2], "cpu.cfs_quota_us", "-1")) {
          return true;
        }
      }
      return false;
    } catch (IOException | InvalidPathException e) {
      return true;
    }
  }

  /**
   * Checks the group and each ancestor up to the mount point, since their limits apply too. In a
   * container the group's own path may not exist, and its limit is at the top.
   */
  private static boolean limited(Path top, String group, String file, String unlimited)
      throws IOException {
    for (Path dir = top.resolve(group); dir != null && dir.startsWith(top); dir = dir.getParent()) {
      Path limit = dir.resolve(file);
      if (Files.exists(limit) && !Files.readString(limit).startsWith(unlimited)) {
        return true;
      }
    }
    return false;
  }
}
