package io.phaseloop.http;

import static java.util.Objects.requireNonNull;

import io.phaseloop.internal.config.Settings;
import io.phaseloop.internal.engine.Shedder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * When an overloaded server answers 503 at once, in place of answering everybody late. Give it to
 * {@link HttpServer#shedLoad}, or to {@code LoopNetty.shedLoad} for Reactor Netty.
 *
 * <p>Only lasting overload sheds anything, and only requests that have not begun. Immutable: one
 * can serve any number of servers and loops.
 */
public final class LoadShedding {
  private static final String[] PROBES = {"/actuator", "/health", "/healthz", "/livez", "/readyz"};

  private final Duration maxDelay;
  private final List<PathPrefix> exempt;

  private LoadShedding(Duration maxDelay, List<PathPrefix> exempt) {
    this.maxDelay = maxDelay;
    this.exempt = exempt;
  }

  /**
   * Sheds the requests that have waited longer than this for their loop. {@code /actuator}, {@code
   * /health}, {@code /healthz}, {@code /livez} and {@code /readyz} are {@linkplain #exempt exempt}.
   *
   * @param maxDelay from 1 ms to a day
   */
  public static LoadShedding after(Duration maxDelay) {
    requireNonNull(maxDelay, "maxDelay must not be null");
    if (maxDelay.compareTo(Duration.ofMillis(1)) < 0
        || maxDelay.compareTo(Duration.ofDays(1)) > 0) {
      throw new IllegalArgumentException("maxDelay must be from 1 ms to a day, not " + maxDelay);
    }
    return new LoadShedding(maxDelay, List.of()).exempt(PROBES);
  }

  /** The requests that all servers in this JVM have shed so far. */
  public static long shedRequests() {
    return Shedder.shedRequests();
  }

  /** What the settings ask for, or null if they ask for no shedding. */
  static @Nullable LoadShedding configured() {
    return Settings.OVERLOAD_MAX_DELAY
        .get()
        .map(delay -> after(delay).exempt(Settings.OVERLOAD_EXEMPT.get().toArray(new String[0])))
        .orElse(null);
  }

  /**
   * Returns a copy that never sheds requests for these paths, or for any below them. A segment that
   * is {@code *} or <code>{name}</code> stands for any one, and a final {@code /**} changes
   * nothing. {@code /} alone is only the root.
   *
   * @throws IllegalArgumentException if a path is blank or has any other wildcard
   */
  public LoadShedding exempt(String... paths) {
    List<PathPrefix> all = new ArrayList<>(exempt);
    for (String path : requireNonNull(paths, "paths must not be null")) {
      all.add(new PathPrefix(requireNonNull(path, "path must not be null")));
    }
    return new LoadShedding(maxDelay, List.copyOf(all));
  }

  /** How long a request may wait for its loop. */
  public Duration maxDelay() {
    return maxDelay;
  }

  /**
   * Whether a request with this target is never shed. Case, percent-encoding, repeated slashes, dot
   * segments, path parameters and the query make no difference, and it may be a whole URL.
   */
  public boolean isExempt(String target) {
    List<String> segments = PathPrefix.segments(requireNonNull(target, "target must not be null"));
    for (PathPrefix each : exempt) {
      if (each.matches(segments)) {
        return true;
      }
    }
    return false;
  }
}
