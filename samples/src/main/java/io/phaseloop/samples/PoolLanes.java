package io.phaseloop.samples;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.phaseloop.Lane;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.WorkerPool;
import io.phaseloop.fs.Fs;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * {@code ./demo pool}: times file reads while slow lookups and hashing fill the pool. The lookups
 * are stand-ins that only wait, so nothing is sent anywhere.
 */
public final class PoolLanes {
  static final int LOOKUPS = 16;
  private static final int HASHES = 16;
  private static final int HASH_ROUNDS = 100_000;
  private static final int READS = 200;

  private final PrintStream out;
  private final Path file;
  private final Duration lookupTime;

  /** How long the reads took, and how many lookups had not ended by then. */
  record Result(long medianNanos, long worstNanos, int lookupsLeft) {}

  /** Where the slow work goes. */
  enum Load {
    NONE("Nothing else to do"),
    OWN_LANES("Slow work in its own lanes"),
    ONE_QUEUE("All in one queue, as in Node");

    final String label;

    Load(String label) {
      this.label = label;
    }
  }

  PoolLanes(PrintStream out, Path file, Duration lookupTime) {
    this.out = out;
    this.file = file;
    this.lookupTime = lookupTime;
  }

  public static void main(String[] args) throws IOException {
    if (args.length > 0) {
      System.exit(Console.fail(System.err, "usage: ./demo pool"));
    }
    Path file = Files.write(Files.createTempFile("phaseloop", ".bin"), new byte[4096]);
    try {
      new PoolLanes(System.out, file, Duration.ofMillis(250)).run();
    } finally {
      Files.delete(file);
    }
  }

  void run() {
    out.printf(
        "%d reads of a small file, beside %d simulated lookups of %d ms and %d password hashes%n%n",
        READS, LOOKUPS, lookupTime.toMillis(), HASHES);
    out.println(
        Console.format("%-30s %12s %12s %14s", "", "Median read", "Worst read", "Lookups left"));
    measure(Load.NONE); // Loads the classes.
    for (Load load : Load.values()) {
      Result result = measure(load);
      out.println(
          Console.format(
              "%-30s %9.2f ms %9.2f ms %14d",
              load.label, result.medianNanos / 1e6, result.worstNanos / 1e6, result.lookupsLeft));
    }
  }

  Result measure(Load load) {
    CountDownLatch readsDone = new CountDownLatch(1);
    AtomicInteger lookupsLeft = new AtomicInteger();
    List<Long> nanos = new ArrayList<>();
    return Loop.runAndGet(
        loop -> {
          WorkerPool pool = loop.pool();
          if (load != Load.NONE) {
            boolean shared = load == Load.ONE_QUEUE;
            lookUp(shared ? pool.files() : pool.lookups(), readsDone, lookupsLeft);
            hash(shared ? pool.files() : pool.cpu(), readsDone);
          }
          return Promise.whileTrue(() -> nanos.size() < READS, () -> timeRead(nanos))
              .then(
                  done -> {
                    Collections.sort(nanos);
                    return new Result(
                        nanos.get(READS / 2), nanos.get(READS - 1), lookupsLeft.get());
                  })
              .andFinally(readsDone::countDown);
        });
  }

  private Promise<Void> timeRead(List<Long> nanos) {
    long startNanos = System.nanoTime();
    return Fs.readFile(file).thenRun(() -> nanos.add(System.nanoTime() - startNanos));
  }

  /** Once the reads are done there is nothing more to show, and the slow work stops early. */
  private void lookUp(Lane lane, CountDownLatch readsDone, AtomicInteger left) {
    left.set(LOOKUPS);
    for (int i = 0; i < LOOKUPS; i++) {
      lane.submit(() -> readsDone.await(lookupTime.toNanos(), TimeUnit.NANOSECONDS))
          .thenRun(left::decrementAndGet);
    }
  }

  private static void hash(Lane lane, CountDownLatch readsDone) {
    for (int i = 0; i < HASHES; i++) {
      lane.submit(
          () -> {
            MessageDigest sha = MessageDigest.getInstance("SHA-256");
            byte[] key = "password".getBytes(UTF_8);
            for (int round = 0; round < HASH_ROUNDS && readsDone.getCount() > 0; round++) {
              key = sha.digest(key);
            }
            return key;
          });
    }
  }
}
