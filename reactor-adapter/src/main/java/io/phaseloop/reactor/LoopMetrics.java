package io.phaseloop.reactor;

import static java.util.Objects.requireNonNull;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.HashMap;
import java.util.Map;

/**
 * Meters for every loop in the JVM, for their stalls, and for those lanes of their pools that have
 * been used. Loops that start later are added, and those that end are removed. The figures are read
 * on the registry's thread or the watchdog's, so a blocked loop still reports. Thread-safe.
 *
 * <p>It needs Micrometer, which this library does not bring. Spring Boot binds one by itself.
 */
@SuppressWarnings("exports") // Whoever calls this requires Micrometer already.
public final class LoopMetrics implements MeterBinder, AutoCloseable {
  private final Map<MeterRegistry, MetricsBinding> bindings = new HashMap<>();

  public LoopMetrics() {}

  /** Keeps the registry up to date until {@link #close()}. A second time is ignored. */
  @Override
  public synchronized void bindTo(MeterRegistry registry) {
    bindings.computeIfAbsent(
        requireNonNull(registry, "registry must not be null"), MetricsBinding::start);
  }

  /** Removes the meters from every registry that they were bound to. */
  @Override
  public synchronized void close() {
    bindings.values().forEach(MetricsBinding::stop);
    bindings.clear();
  }
}
