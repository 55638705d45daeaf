package io.phaseloop.samples.docs;

import io.phaseloop.Loop;
import io.phaseloop.fs.FileWatcher;
import io.phaseloop.fs.Fs;
import java.nio.file.Path;

/** Waits for the first change to a directory. */
public final class WatchExample {
  private WatchExample() {}

  public static void main(String[] args) {
    Path inbox = Path.of(args[0]);
    Loop.run(
        loop -> {
          FileWatcher watcher = Fs.watch(inbox);
          watcher.onData(
              change -> {
                System.out.println(change.kind() + " " + change.path().getFileName());
                watcher.close();
              });
          Fs.writeFile(inbox.resolve("order.txt"), "tea").catchAccept(watcher::destroy);
        });
  }
}
