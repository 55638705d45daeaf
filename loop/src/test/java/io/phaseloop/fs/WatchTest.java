package io.phaseloop.fs;

import static io.phaseloop.fs.FileChange.Kind.CREATED;
import static io.phaseloop.fs.FileChange.Kind.DELETED;
import static io.phaseloop.fs.FileChange.Kind.MODIFIED;
import static io.phaseloop.fs.FileChange.Kind.OVERFLOW;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.Registration;
import io.phaseloop.Resolvers;
import io.phaseloop.TestLoop;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Elsewhere the JDK polls, which merges the changes that these tests tell apart. */
@EnabledOnOs(OS.LINUX)
@SuppressWarnings("CheckReturnValue") // The watcher shows the outcome.
class WatchTest {
  @TempDir Path dir;

  @Test
  void missingPathIsEnoent() {
    assertThat(Fixtures.failure(() -> Fs.watch(dir.resolve("no")).toList()))
        .hasMessage("ENOENT: no such file or directory, watch '" + dir.resolve("no") + "'");
  }

  @Test
  void keepsItsLoopAliveUntilItIsClosed() {
    List<String> events = new ArrayList<>();
    Loop.run(
        loop -> {
          FileWatcher watcher = Fs.watch(dir);
          watcher.onData(change -> watcher.close());
          watcher.onEnd(() -> events.add("end"));
          loop.setTimeout(() -> Fs.mkdir(dir.resolve("a")), Duration.ofMillis(1)).unref();
        });
    assertThat(events).containsExactly("end");
  }

  @Test
  void unreferencedOneEndsWithItsLoopAndLeavesNoThread() throws InterruptedException {
    Loop.run(loop -> Fs.watch(dir).unref().resume());
    for (Thread thread : Thread.getAllStackTraces().keySet()) {
      if (thread.getName().equals("phaseloop-watch")) {
        thread.join(30_000);
        assertThat(thread.isAlive()).isFalse();
      }
    }
  }

  // The loop stays with the thread that made the test.
  @Timeout(value = 120, threadMode = Timeout.ThreadMode.SAME_THREAD)
  @Nested
  class OnATestLoop {
    private final TestLoop test = TestLoop.create().patience(Duration.ofSeconds(30));
    private final List<FileWatcher> watchers = new ArrayList<>();

    @AfterEach
    void close() {
      test.close();
    }

    @Test
    void reportsChangesInOrderFromTheCallOn() throws IOException {
      FileWatcher watcher = kept(Fs.watch(dir));
      Path a = Files.writeString(dir.resolve("a"), "1");
      Path b = Files.move(a, dir.resolve("b"));
      assertThat(until(watcher, new FileChange(CREATED, b)::equals))
          .containsExactly(
              new FileChange(CREATED, a),
              new FileChange(MODIFIED, a),
              new FileChange(DELETED, a),
              new FileChange(CREATED, b));
    }

    @Test
    void clockMovesOn() {
      kept(Fs.watch(dir)).resume();
      test.advance(Duration.ofHours(1));
      assertThat(test.elapsed()).hasHours(1);
    }

    @Test
    void fileIsWatchedByNameThroughARotation() throws IOException {
      Path log = Files.createFile(dir.resolve("log"));
      FileWatcher watcher = kept(Fs.watch(log));
      Files.writeString(Files.move(log, dir.resolve("log.1")), "old");
      Files.writeString(log, "new");
      assertThat(until(watcher, change -> change.kind() == MODIFIED))
          .containsExactly(
              new FileChange(DELETED, log),
              new FileChange(CREATED, log),
              new FileChange(MODIFIED, log));
    }

    @Test
    void hundredsShareADirectoryAndCloseApart() throws IOException {
      for (int i = 0; i < 300; i++) {
        kept(Fs.watch(dir));
      }
      watchers.subList(1, 300).forEach(FileWatcher::close);
      Path file = Files.createFile(dir.resolve("a"));
      assertThat(until(watchers.get(0), any -> true))
          .containsExactly(new FileChange(CREATED, file));
    }

    @Test
    void unreadChangesEndInAnOverflowAndTheWatchGoesOn() throws IOException {
      FileWatcher unread = kept(Fs.watch(dir));
      FileWatcher pace = kept(Fs.watch(dir));
      for (int i = 0; i <= ChangeQueue.CAPACITY + 256; i++) {
        Path file = Files.createFile(dir.resolve("f" + i));
        if (i % 256 == 0) {
          until(pace, change -> change.path().equals(file));
        }
      }
      assertThat(until(unread, change -> change.kind() != CREATED))
          .hasSize(ChangeQueue.CAPACITY + 1)
          .endsWith(new FileChange(OVERFLOW, dir));
      Path later = Files.createFile(dir.resolve("later"));
      assertThat(until(unread, any -> true)).containsExactly(new FileChange(CREATED, later));
    }

    @Test
    void overflowOfTheJdksQueueIsReported() throws IOException {
      FileWatcher watcher = kept(Fs.watch(dir));
      synchronized (DirectoryWatches.LOCK) {
        for (int i = 0; i < 2000; i++) {
          Files.createFile(dir.resolve("f" + i));
        }
      }
      assertThat(until(watcher, change -> change.kind() != CREATED))
          .endsWith(new FileChange(OVERFLOW, dir));
    }

    @Test
    void endsWhenItsDirectoryIsDeleted() throws IOException {
      Path inner = Files.createDirectory(dir.resolve("inner"));
      Path file = Files.createFile(inner.resolve("a"));
      Promise<List<FileChange>> all = Fs.watch(inner).toList();
      Files.delete(file);
      Files.delete(inner);
      assertThat(test.await(all))
          .containsExactly(new FileChange(DELETED, file), new FileChange(DELETED, inner));
    }

    @Test
    void treeTakesInNewAndRenamedDirectories() throws IOException {
      Path old = Files.createDirectories(dir.resolve("a/b"));
      FileWatcher watcher = kept(Fs.watchTree(dir));
      Path deep = Files.createFile(Files.createDirectories(old.resolve("c/d")).resolve("x"));
      until(watcher, new FileChange(CREATED, deep)::equals);
      Files.move(dir.resolve("a"), dir.resolve("z"));
      Path moved = dir.resolve("z/b/c/d/x");
      until(watcher, new FileChange(CREATED, moved)::equals);
      Files.delete(moved);
      assertThat(until(watcher, change -> change.kind() == DELETED))
          .endsWith(new FileChange(DELETED, moved));
    }

    private FileWatcher kept(FileWatcher watcher) {
      watchers.add(watcher);
      return watcher;
    }

    private List<FileChange> until(FileWatcher watcher, Predicate<FileChange> last) {
      List<FileChange> seen = new ArrayList<>();
      Resolvers<Void> found = Promise.withResolvers();
      Registration listening =
          watcher.onData(
              change -> {
                seen.add(change);
                if (last.test(change)) {
                  watcher.pause();
                  found.resolve(null);
                }
              });
      watcher.resume();
      test.await(found.promise());
      listening.remove();
      return seen;
    }
  }
}
