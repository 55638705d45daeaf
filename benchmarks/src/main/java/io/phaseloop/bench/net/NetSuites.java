package io.phaseloop.bench.net;

import io.phaseloop.bench.Suite;

/** The tables of this package. */
public final class NetSuites {
  private NetSuites() {}

  public static Suite speed() {
    return new SpeedTable();
  }

  public static Suite timeline() {
    return new TimelineTable();
  }

  public static Suite fetch() {
    return new FetchTable();
  }

  public static Suite memory() {
    return new ConnectionMemoryTable();
  }
}
