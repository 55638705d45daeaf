package io.phaseloop.internal.watch;

import java.util.List;

/** Whose code a class is. */
enum Origin {
  /** Ours, or a library that hands events to users' callbacks. */
  DISPATCHER,
  /** The JDK or a framework: called by users as often as it calls them. */
  PLATFORM,
  USER;

  private static final String OURS = "io.phaseloop.";

  private static final List<String> DISPATCHERS =
      List.of(
          "io.phaseloop.reactor.",
          "io.phaseloop.rxjava.",
          "io.netty.",
          "io.reactivex.",
          "reactor.",
          "org.jctools.");

  private static final List<String> PLATFORMS =
      List.of(
          "java.",
          "javax.",
          "jdk.",
          "sun.",
          "com.sun.",
          "kotlin.",
          "kotlinx.",
          "scala.",
          "org.reactivestreams.",
          "org.springframework.",
          "io.grpc.",
          "io.micrometer.",
          "io.opentelemetry.");

  static Origin of(String className) {
    if (DISPATCHERS.stream().anyMatch(className::startsWith) || isCore(className)) {
      return DISPATCHER;
    }
    return PLATFORMS.stream().anyMatch(className::startsWith) ? PLATFORM : USER;
  }

  /** The class in whose source a lambda stands; for any other class, itself. */
  static String hostOf(String className) {
    int lambda = className.indexOf("$$Lambda");
    return lambda < 0 ? className : className.substring(0, lambda);
  }

  /** The name alone cannot tell: the samples are users, and share our prefix. */
  private static boolean isCore(String className) {
    if (!className.startsWith(OURS)) {
      return false;
    }
    try {
      Class<?> type = Class.forName(hostOf(className), false, Origin.class.getClassLoader());
      return type.getProtectionDomain() == Origin.class.getProtectionDomain();
    } catch (ClassNotFoundException elsewhere) {
      return false;
    }
  }
}
