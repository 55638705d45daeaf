package io.phaseloop.samples;

import static io.phaseloop.reactor.fetch.Fetch.fetch;
import static java.util.stream.Collectors.joining;

import io.phaseloop.AbortController;
import io.phaseloop.AbortException;
import io.phaseloop.AbortSignal;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.Resolvers;
import io.phaseloop.ThrowingFunction;
import io.phaseloop.fs.FileChange;
import io.phaseloop.fs.FileHandle;
import io.phaseloop.fs.FileWatcher;
import io.phaseloop.fs.Fs;
import io.phaseloop.fs.Stats;
import io.phaseloop.http.Url;
import io.phaseloop.reactor.fetch.FetchOptions;
import io.phaseloop.reactor.fetch.Response;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * Follows a log through its rotations, and posts its lines to a URL, byte for byte. A line counts
 * as sent once the receiver has answered with a 2xx, so one may come twice, but none is lost.
 *
 * <p>It holds FILE and every FILE.1 or FILE-20270104 open, so their lines outlast a deletion.
 * FILE.shipped has its place in each, by inode and by a checksum of the file's first bytes, which
 * shows that a file has been emptied and written again.
 */
public final class LogShipper {
  private static final int BATCH_BYTES = 1 << 20;
  private static final int CHECKED_BYTES = 1024;
  private static final Duration PAUSE = Duration.ofSeconds(1);
  private static final Duration ANSWER_LIMIT = Duration.ofSeconds(10);

  /** How long a program may go on writing to a file that has been rotated away. */
  private static final Duration LATE_WRITES = Duration.ofSeconds(5);

  private static final FetchOptions POST =
      FetchOptions.defaults()
          .method("POST")
          .header("Content-Type", "text/plain")
          .redirect(FetchOptions.Redirect.ERROR); // Following a 302 would drop the lines.

  private static final class Source {
    final FileHandle file;
    final Stats stats;
    long offset;
    long checksum;

    Source(FileHandle file, Stats stats, String places) {
      this.file = file;
      this.stats = stats;
      Matcher own = Pattern.compile("(?m)^" + inode() + " ([0-9]+) ([0-9]+)$").matcher(places);
      if (own.find()) {
        offset = Long.parseLong(own.group(1));
        checksum = Long.parseLong(own.group(2));
      }
    }

    String place() {
      return inode() + " " + offset + " " + checksum + "\n";
    }

    private long inode() {
      return stats.ino().orElseThrow();
    }
  }

  private final Path log;
  private final Url receiver;
  private final Path places;
  private final Pattern names;
  private final List<Source> sources = new ArrayList<>();
  private final AbortController stop = new AbortController();
  private Resolvers<Void> change = Promise.withResolvers();

  private LogShipper(Path log, Url receiver) {
    this.log = log;
    this.receiver = receiver;
    this.places = Path.of(log + ".shipped");
    this.names = Pattern.compile(Pattern.quote(log.getFileName().toString()) + "([._-][0-9]+)*");
  }

  public static void main(String[] args) {
    Serving.run("ship FILE URL", loops -> Promise.async(() -> parse(args).run()));
  }

  private static LogShipper parse(String[] args) {
    if (args.length != 2 || args[0].isEmpty()) {
      throw new Serving.UsageException("it needs a file and a URL");
    }
    try {
      return new LogShipper(Path.of(args[0]).toAbsolutePath(), Url.parse(args[1]));
    } catch (IllegalArgumentException e) {
      throw new Serving.UsageException(String.valueOf(e.getMessage()));
    }
  }

  private void run() throws Exception {
    Path directory = Fs.realpath(log.resolveSibling(".")).await();
    Promise<Void> stopped = Serving.stopSignal().thenRun(stop::abort);
    FileWatcher watcher = Fs.watch(directory);
    scan(directory, Fs.readText(places).catchError("ENOENT", none -> "").await());
    Promise<Void> watching = Promise.async(() -> follow(watcher, directory));
    System.out.println("Shipping " + Console.printable(log.toString()));
    while (!stop.signal().isAborted()) {
      change = Promise.withResolvers();
      Promise<Void> wake = shipAll() ? change.promise() : stopped;
      Promise.race(List.of(wake, stopped, watching, Loop.current().delay(PAUSE))).await();
    }
    System.out.println("Stopping.");
    watcher.close();
    watching.await();
    for (Source source : sources) {
      if (source.file.stat().await().nlink().orElseThrow() == 0) {
        // Only our handle keeps these lines. The next run finds them under this name.
        Path rescued = Path.of(log + "-" + System.nanoTime());
        ship(source, true, lines -> Fs.appendFile(rescued, lines).then(done -> true).await());
      }
    }
  }

  /** Runs beside the shipping, so that new files are opened while the receiver keeps us waiting. */
  private void follow(FileWatcher watcher, Path directory) throws Exception {
    for (FileChange seen : watcher.iterate()) {
      if (seen.kind() == FileChange.Kind.OVERFLOW || isLog(seen.path())) {
        if (seen.kind() != FileChange.Kind.MODIFIED) {
          scan(directory, "");
        }
        change.resolve(null);
      }
    }
    stop.abort();
  }

  private void scan(Path directory, String saved) throws Exception {
    for (Path path : Fs.list(directory).await().stream().filter(this::isLog).toList()) {
      // If it has been renamed since the listing, another scan follows.
      FileHandle file = unlessGone(Fs.open(path));
      if (file != null) {
        Source source = new Source(file, file.stat().await(), saved);
        if (sources.stream().anyMatch(known -> known.stats.isSameFile(source.stats))) {
          file.close().await();
        } else {
          sources.add(source);
        }
      }
    }
    sources.sort(Comparator.comparing(source -> source.stats.modified()));
  }

  /** Returns false if the receiver has failed. */
  private boolean shipAll() throws Exception {
    Stats live = unlessGone(Fs.stat(log));
    for (Source source : List.copyOf(sources)) {
      Stats now = source.file.stat().await();
      boolean complete =
          (live == null || !now.isSameFile(live))
              && now.modified().plus(LATE_WRITES).isBefore(Instant.now());
      if (!ship(source, complete, this::post)) {
        return false;
      }
      if (complete && now.nlink().orElseThrow() == 0) {
        sources.remove(source);
        source.file.close().await();
      }
    }
    return true;
  }

  /** Sends whole lines, and the rest too if the file is complete, until the sink refuses. */
  private boolean ship(Source source, boolean complete, ThrowingFunction<ByteBuffer, Boolean> sink)
      throws Exception {
    while (true) {
      ByteBuffer lines = source.file.read(source.offset, BATCH_BYTES).await();
      ByteBuffer head = source.offset == 0 ? lines : source.file.read(0, CHECKED_BYTES).await();
      if (checksum(head, source.offset) != source.checksum
          || source.file.size().await() < source.offset) {
        source.offset = source.checksum = 0;
        continue;
      }
      int end = lines.limit();
      while (end > 0 && lines.get(end - 1) != '\n') {
        end--;
      }
      if (end == 0 && !complete && lines.limit() < BATCH_BYTES) {
        return true;
      }
      int length = end > 0 ? end : lines.limit();
      if (length == 0 || !sink.apply(lines.slice(0, length))) {
        return length == 0;
      }
      source.offset += length;
      source.checksum = checksum(head, source.offset);
      Fs.replaceFile(places, sources.stream().map(Source::place).collect(joining())).await();
    }
  }

  /** A stop waits for the answer, so that the next run need not send these lines again. */
  private boolean post(ByteBuffer lines) throws Exception {
    if (stop.signal().isAborted()) {
      return false;
    }
    FetchOptions request = POST.body(lines).signal(AbortSignal.timeout(ANSWER_LIMIT));
    try (Response response = fetch(receiver.toString(), request).await()) {
      if (!response.ok()) {
        throw new IOException("the status is " + response.status());
      }
      return true;
    } catch (IOException | AbortException e) {
      System.err.println("Not sent, and kept for later: " + e.getMessage());
      return false;
    }
  }

  private boolean isLog(Path path) {
    return names.matcher(String.valueOf(path.getFileName())).matches();
  }

  private static <T> @Nullable T unlessGone(Promise<T> call) throws Exception {
    return call.then(Optional::of)
        .catchError("ENOENT", gone -> Optional.empty())
        .await()
        .orElse(null);
  }

  private static long checksum(ByteBuffer head, long length) {
    CRC32 crc = new CRC32();
    crc.update(head.slice(0, (int) Math.min(length, Math.min(head.limit(), CHECKED_BYTES))));
    return crc.getValue();
  }
}
