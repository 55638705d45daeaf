package io.phaseloop.fs;

import static io.phaseloop.fs.DirectoryWatches.LOCK;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardWatchEventKinds.ENTRY_CREATE;
import static java.nio.file.StandardWatchEventKinds.ENTRY_DELETE;

import io.phaseloop.fs.FileChange.Kind;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.WatchEvent;
import java.nio.file.WatchKey;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The changes to one watched path that its stream has not taken yet. The watching thread adds, and
 * the loop takes. The queue has a lock of its own, so the loop never waits for the listing of a new
 * directory.
 */
final class ChangeQueue implements DirectoryWatches.Listener {
  static final int CAPACITY = 4096;

  private final Path root;
  private final boolean recursive;
  private final Runnable wake;

  // Guarded by DirectoryWatches.LOCK.
  private final Map<WatchKey, Path> directories = new HashMap<>();
  private @Nullable DirectoryWatches watches;
  private @Nullable WatchKey top;

  /** If the root is a file, its name in the directory that is watched for it. */
  private @Nullable Path onlyName;

  // Guarded by this object.
  private final Deque<FileChange> changes = new ArrayDeque<>();
  private boolean awaited;
  private boolean over;
  private @Nullable Exception failure;

  /** {@code wake} runs on any thread, once for each {@link #poll} that found nothing. */
  ChangeQueue(Path root, boolean recursive, Runnable wake) {
    this.root = root;
    this.recursive = recursive;
    this.wake = wake;
  }

  /** This and {@code stop} block on the loop, so BlockHound is told to allow both by name. */
  void start() throws IOException {
    Path real = root.toRealPath();
    Path parent = Files.isDirectory(real) ? null : real.getParent();
    synchronized (LOCK) {
      onlyName = parent == null ? null : real.getFileName();
      watches = DirectoryWatches.acquire(root.getFileSystem());
      top = watches.add(parent == null ? real : parent, this);
      directories.put(top, root);
      if (recursive && parent == null) {
        addBelow(watches, root, false);
      }
    }
  }

  void stop() throws IOException {
    synchronized (LOCK) {
      DirectoryWatches used = watches;
      watches = null;
      if (used != null) {
        directories.keySet().forEach(key -> used.remove(key, this));
        directories.clear();
        used.release();
      }
    }
  }

  synchronized @Nullable FileChange poll() {
    awaited = changes.isEmpty();
    return changes.poll();
  }

  /** Whether no change is left, and none will come. */
  synchronized boolean isOver() {
    return over && changes.isEmpty();
  }

  synchronized @Nullable Exception failure() {
    return failure;
  }

  @Override
  public void changed(WatchKey key, WatchEvent<?> event) {
    Path directory = directories.get(key);
    if (directory == null || watches == null) {
      return;
    }
    try {
      if (!(event.context() instanceof Path name)) {
        if (recursive && onlyName == null) {
          addBelow(watches, directory, false); // The lost events may include a new directory.
        }
        add(Kind.OVERFLOW, root);
      } else if (onlyName == null) {
        entryChanged(watches, kindOf(event), directory.resolve(name));
      } else if (name.equals(onlyName)) {
        add(kindOf(event), root);
      }
    } catch (IOException | DirectoryIteratorException e) {
      finish(e);
    }
  }

  @Override
  public void gone(WatchKey key) {
    directories.remove(key);
    if (key.equals(top)) {
      if (onlyName == null) {
        add(Kind.DELETED, root);
      }
      finish(null);
    }
  }

  private void entryChanged(DirectoryWatches used, Kind kind, Path entry) throws IOException {
    add(kind, entry);
    if (recursive && kind == Kind.CREATED) {
      addTree(used, entry, true);
    } else if (recursive && kind == Kind.DELETED && directories.containsValue(entry)) {
      // A directory that was moved away would go on reporting under its old name.
      for (Map.Entry<WatchKey, Path> each : Map.copyOf(directories).entrySet()) {
        if (each.getValue().startsWith(entry)) {
          directories.remove(each.getKey());
          used.remove(each.getKey(), this);
        }
      }
    }
  }

  /** Entries made in a new directory before it was watched have no event, so this lists them. */
  private void addTree(DirectoryWatches used, Path entry, boolean isNew) throws IOException {
    if (Files.isDirectory(entry, NOFOLLOW_LINKS)) {
      try {
        directories.put(used.add(entry, this), entry);
      } catch (NoSuchFileException | NotDirectoryException goneAgain) {
        return;
      }
      addBelow(used, entry, isNew);
    }
  }

  private void addBelow(DirectoryWatches used, Path directory, boolean isNew) throws IOException {
    List<Path> entries;
    try {
      entries = TreeCursor.list(directory);
    } catch (NoSuchFileException | NotDirectoryException goneAgain) {
      return;
    }
    for (Path entry : entries) {
      if (isNew) {
        add(Kind.CREATED, entry);
      }
      addTree(used, entry, isNew);
    }
  }

  /** Drops a change that equals the last one in the queue. */
  private synchronized void add(Kind kind, Path path) {
    FileChange change =
        changes.size() < CAPACITY
            ? new FileChange(kind, path)
            : new FileChange(Kind.OVERFLOW, root);
    if (!over && !change.equals(changes.peekLast())) {
      changes.add(change);
      signal();
    }
  }

  private synchronized void finish(@Nullable Exception error) {
    if (!over) {
      over = true;
      failure = error;
      signal();
    }
  }

  private void signal() {
    if (awaited) {
      awaited = false;
      wake.run();
    }
  }

  private static Kind kindOf(WatchEvent<?> event) {
    if (event.kind().equals(ENTRY_CREATE)) {
      return Kind.CREATED;
    }
    return event.kind().equals(ENTRY_DELETE) ? Kind.DELETED : Kind.MODIFIED;
  }
}
