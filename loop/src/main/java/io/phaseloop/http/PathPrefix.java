package io.phaseloop.http;

import io.netty.handler.codec.http.QueryStringDecoder;
import java.util.ArrayList;
import java.util.List;

/** A path and all below it, in any spelling that some router would take for it. Immutable. */
final class PathPrefix {
  private static final String ANY = "*";

  private final List<String> prefix;

  /** Whoever names {@code /} means that page, not the whole site. */
  private final boolean isRoot;

  PathPrefix(String path) {
    List<String> given = segments("/" + path.strip());
    isRoot = given.isEmpty();
    if (!isRoot && given.get(given.size() - 1).equals("**")) {
      given.remove(given.size() - 1);
    }
    given.replaceAll(segment -> segment.matches("\\{\\w+}") ? ANY : segment);
    if (path.isBlank()
        || path.contains("://")
        || given.stream().anyMatch(each -> !each.equals(ANY) && each.matches(".*[*{].*"))) {
      throw new IllegalArgumentException(
          "An exempt path must be like /admin, /admin/** or /shops/*/status, not \"%s\""
              .formatted(path));
    }
    prefix = List.copyOf(given);
  }

  /** The decoded segments of a request's target. */
  static List<String> segments(String target) {
    int end = 0;
    while (end < target.length() && target.charAt(end) != '?' && target.charAt(end) != '#') {
      end++;
    }
    String path = target.substring(0, end);
    int scheme = path.startsWith("/") ? -1 : path.indexOf("://");
    int start = scheme < 0 ? 0 : path.indexOf('/', scheme + 3);
    List<String> segments = new ArrayList<>();
    for (String raw : start < 0 ? new String[0] : path.substring(start).split("/", -1)) {
      int parameters = raw.indexOf(';');
      String segment = decode(parameters < 0 ? raw : raw.substring(0, parameters));
      if (segment.equals("..")) {
        if (!segments.isEmpty()) {
          segments.remove(segments.size() - 1);
        }
      } else if (!segment.isEmpty() && !segment.equals(".")) {
        segments.add(segment);
      }
    }
    return segments;
  }

  boolean matches(List<String> segments) {
    if (segments.size() < prefix.size() || (isRoot && !segments.isEmpty())) {
      return false;
    }
    for (int i = 0; i < prefix.size(); i++) {
      if (!prefix.get(i).equals(ANY) && !prefix.get(i).equalsIgnoreCase(segments.get(i))) {
        return false;
      }
    }
    return true;
  }

  private static String decode(String segment) {
    try {
      return segment.indexOf('%') < 0 ? segment : new QueryStringDecoder(segment).path();
    } catch (IllegalArgumentException badEscape) {
      return segment;
    }
  }
}
