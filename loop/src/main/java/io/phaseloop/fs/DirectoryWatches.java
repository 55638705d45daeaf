package io.phaseloop.fs;

import static java.nio.file.StandardWatchEventKinds.ENTRY_CREATE;
import static java.nio.file.StandardWatchEventKinds.ENTRY_DELETE;
import static java.nio.file.StandardWatchEventKinds.ENTRY_MODIFY;

import java.io.IOException;
import java.nio.file.ClosedWatchServiceException;
import java.nio.file.FileSystem;
import java.nio.file.Path;
import java.nio.file.WatchEvent;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A file system's one {@link WatchService}, and the thread that waits on it. It is shared because
 * Linux allows a user only 128, and it closes with its last listener. Thread-safe.
 */
final class DirectoryWatches {
  /** Guards everything here, and the listeners' own state. */
  static final Object LOCK = new Object();

  private static final Map<FileSystem, DirectoryWatches> OPEN = new HashMap<>();

  /** Called on the watching thread, under {@link #LOCK}. */
  interface Listener {
    void changed(WatchKey directory, WatchEvent<?> event);

    void gone(WatchKey directory);
  }

  private final FileSystem files;
  private final WatchService service;

  /** A directory has one key, however many watch it and by whichever path. */
  private final Map<WatchKey, Set<Listener>> listeners = new HashMap<>();

  private int users;

  private DirectoryWatches(FileSystem files) throws IOException {
    this.files = files;
    this.service = files.newWatchService();
    Thread thread = new Thread(null, this::dispatch, "phaseloop-watch", 0, false);
    thread.setContextClassLoader(null);
    thread.setDaemon(true);
    thread.start();
  }

  /** Call this and the other methods under {@link #LOCK}, and {@link #release} once per call. */
  static DirectoryWatches acquire(FileSystem files) throws IOException {
    DirectoryWatches watches = OPEN.get(files);
    if (watches == null) {
      watches = new DirectoryWatches(files);
      OPEN.put(files, watches);
    }
    watches.users++;
    return watches;
  }

  void release() throws IOException {
    if (--users == 0) {
      OPEN.remove(files);
      service.close();
    }
  }

  WatchKey add(Path directory, Listener listener) throws IOException {
    WatchKey key = directory.register(service, ENTRY_CREATE, ENTRY_MODIFY, ENTRY_DELETE);
    listeners.computeIfAbsent(key, first -> new LinkedHashSet<>()).add(listener);
    return key;
  }

  void remove(WatchKey key, Listener listener) {
    Set<Listener> all = listeners.get(key);
    if (all != null && all.remove(listener) && all.isEmpty()) {
      listeners.remove(key);
      key.cancel();
    }
  }

  private void dispatch() {
    while (true) {
      try {
        WatchKey key = service.take();
        synchronized (LOCK) {
          deliver(key);
        }
      } catch (InterruptedException ignored) {
        // The thread is shared, so only the closing of the service ends it.
      } catch (ClosedWatchServiceException closed) {
        return;
      }
    }
  }

  private void deliver(WatchKey key) {
    List<Listener> all = List.copyOf(listeners.getOrDefault(key, Set.of()));
    // Reset before polling: if the directory is gone, the poll then has all of its last events.
    boolean valid = key.reset();
    for (WatchEvent<?> event : key.pollEvents()) {
      all.forEach(listener -> listener.changed(key, event));
    }
    if (!valid) {
      listeners.remove(key);
      all.forEach(listener -> listener.gone(key));
    }
  }
}
