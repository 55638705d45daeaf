package io.phaseloop.http;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The names and values of a query or a form, in order: Node's {@code URLSearchParams}. Immutable.
 */
public final class UrlSearchParams {
  private static final UrlSearchParams EMPTY = new UrlSearchParams(List.of());

  private final List<Map.Entry<String, String>> pairs;

  private UrlSearchParams(List<Map.Entry<String, String>> pairs) {
    this.pairs = List.copyOf(pairs);
  }

  public static UrlSearchParams empty() {
    return EMPTY;
  }

  /**
   * Parses a query, with or without its question mark, or the body of a form. Only an ampersand
   * separates, a plus is a space, and a percent sign without two hex digits is itself. Bytes that
   * are not UTF-8 become U+FFFD, so no text is refused.
   */
  public static UrlSearchParams parse(String query) {
    List<Map.Entry<String, String>> pairs = new ArrayList<>();
    int start = requireNonNull(query, "query must not be null").startsWith("?") ? 1 : 0;
    for (String pair : query.substring(start).replace('+', ' ').split("&", -1)) {
      if (!pair.isEmpty()) {
        int equals = pair.indexOf('=');
        pairs.add(
            Map.entry(
                PercentEncoding.decode(equals < 0 ? pair : pair.substring(0, equals)),
                equals < 0 ? "" : PercentEncoding.decode(pair.substring(equals + 1))));
      }
    }
    return new UrlSearchParams(pairs);
  }

  /** The first value of this name, or null. */
  public @Nullable String get(String name) {
    List<String> values = getAll(name);
    return values.isEmpty() ? null : values.get(0);
  }

  public List<String> getAll(String name) {
    requireNonNull(name, "name must not be null");
    return pairs.stream()
        .filter(pair -> pair.getKey().equals(name))
        .map(Map.Entry::getValue)
        .toList();
  }

  public boolean has(String name) {
    return get(name) != null;
  }

  /** The number of pairs. */
  public int size() {
    return pairs.size();
  }

  public List<Map.Entry<String, String>> entries() {
    return pairs;
  }

  /** Gives each name and its value. The name comes first, unlike in Node. */
  public void forEach(BiConsumer<? super String, ? super String> action) {
    requireNonNull(action, "action must not be null");
    pairs.forEach(pair -> action.accept(pair.getKey(), pair.getValue()));
  }

  /** A copy with one more pair at its end. */
  public UrlSearchParams with(String name, String value) {
    requireNonNull(name, "name must not be null");
    requireNonNull(value, "value must not be null");
    List<Map.Entry<String, String>> more = new ArrayList<>(pairs);
    more.add(Map.entry(name, value));
    return new UrlSearchParams(more);
  }

  /** A copy with no pair of this name. */
  public UrlSearchParams without(String name) {
    requireNonNull(name, "name must not be null");
    return new UrlSearchParams(pairs.stream().filter(pair -> !pair.getKey().equals(name)).toList());
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof UrlSearchParams params && pairs.equals(params.pairs);
  }

  @Override
  public int hashCode() {
    return pairs.hashCode();
  }

  /** The pairs, escaped for a query or a form, with no question mark. */
  @Override
  public String toString() {
    return pairs.stream()
        .map(pair -> encode(pair.getKey()) + "=" + encode(pair.getValue()))
        .collect(Collectors.joining("&"));
  }

  private static String encode(String text) {
    return PercentEncoding.FORM.encode(text).replace(' ', '+');
  }
}
