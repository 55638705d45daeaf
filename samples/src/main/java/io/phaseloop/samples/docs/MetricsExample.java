package io.phaseloop.samples.docs;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.phaseloop.reactor.LoopMetrics;

/** Binds the meters by hand. */
public final class MetricsExample {
  private MetricsExample() {}

  public static void main(String[] args) {
    MeterRegistry registry = new SimpleMeterRegistry();

    LoopMetrics metrics = new LoopMetrics();
    metrics.bindTo(registry);

    System.out.println(registry.getMeters().size() + " meters");
    metrics.close();
  }
}
