package io.phaseloop.bench.http;

import java.util.stream.LongStream;

/** How many replies a load got, and how long the slowest in a hundred took. */
record Replies(long count, double p99Nanos) {
  static Replies of(LongStream latencyNanos) {
    long[] sorted = latencyNanos.sorted().toArray();
    return new Replies(sorted.length, (double) sorted[(int) (sorted.length * 0.99)]);
  }
}
