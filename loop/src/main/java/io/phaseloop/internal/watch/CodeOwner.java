package io.phaseloop.internal.watch;

import java.util.List;

/** Whose code a class is. */
enum CodeOwner {
  /** Ours, or a library that hands events to users' callbacks. */
  DISPATCHER,
  /** The JDK or a framework: called by users as often as it calls them. */
  PLATFORM,
  /** A well-known library that does work of its own, such as a codec or a driver. */
  LIBRARY,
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

  private static final List<String> LIBRARIES =
      List.of(
          "tools.jackson.",
          "com.fasterxml.",
          "com.google.common.",
          "com.google.gson.",
          "com.google.protobuf.",
          "com.github.benmanes.caffeine.",
          "io.lettuce.",
          "io.r2dbc.",
          "com.mongodb.",
          "org.bson.",
          "org.postgresql.",
          "com.mysql.",
          "com.zaxxer.hikari.",
          "org.hibernate.",
          "org.slf4j.",
          "ch.qos.logback.",
          "org.apache.commons.",
          "org.apache.logging.");

  static CodeOwner of(String className) {
    if (DISPATCHERS.stream().anyMatch(className::startsWith) || isCore(className)) {
      return DISPATCHER;
    }
    if (PLATFORMS.stream().anyMatch(className::startsWith)) {
      return PLATFORM;
    }
    return LIBRARIES.stream().anyMatch(className::startsWith) ? LIBRARY : USER;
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
      Class<?> type = Class.forName(hostOf(className), false, CodeOwner.class.getClassLoader());
      return type.getProtectionDomain() == CodeOwner.class.getProtectionDomain();
    } catch (ClassNotFoundException elsewhere) {
      return false;
    }
  }
}
