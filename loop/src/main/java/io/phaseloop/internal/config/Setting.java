package io.phaseloop.internal.config;

import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One of {@link Settings}. Its value comes from the latest {@linkplain #override override}, a
 * system property or the environment, in that order, under the spellings that Spring Boot takes. A
 * blank value counts as none. Thread-safe.
 */
public final class Setting<T> {
  /** Not a record: two with equal values are still removed one by one. */
  private static final class Layer {
    final Map<String, String> values;

    Layer(Map<String, String> values) {
      this.values = Map.copyOf(values);
    }
  }

  private static final Deque<Layer> OVERRIDES = new ConcurrentLinkedDeque<>();

  private final String name;
  private final String byDefault;
  private final Function<String, T> parser;
  private final List<String> properties;
  private final List<String> variables;

  /** The parser gets lower-case text, and throws with a message that says what it expects. */
  Setting(String name, String byDefault, Function<String, T> parser) {
    this.name = name;
    this.byDefault = byDefault;
    this.parser = parser;
    String snake = name.replace('-', '_');
    String joined = name.replace("-", "");
    properties = List.of(name, camelCase(name), snake, joined);
    variables = List.of(variable(joined), variable(snake));
  }

  /** Puts these values, by the settings' names, above all others. Returns what undoes that. */
  public static Runnable override(Map<String, String> values) {
    Layer layer = new Layer(values);
    OVERRIDES.push(layer);
    return () -> OVERRIDES.remove(layer);
  }

  /** In Boot's canonical form, such as {@code phaseloop.stall-limit}. */
  public String name() {
    return name;
  }

  public String defaultText() {
    return byDefault;
  }

  /**
   * The value at this moment.
   *
   * @throws IllegalArgumentException if it is not valid
   */
  public T get() {
    Layer layer = OVERRIDES.peek();
    if (layer != null && layer.values.containsKey(name)) {
      return parse(layer.values.get(name));
    }
    for (String property : properties) {
      String text = System.getProperty(property);
      if (text != null && !text.isBlank()) {
        return parse(property, text);
      }
    }
    for (String variable : variables) {
      String text = System.getenv(variable);
      if (text != null && !text.isBlank()) {
        return parse(variable, text);
      }
    }
    return parse(null);
  }

  /** The value that this text stands for. With no text, that is the default. */
  public T parse(@Nullable String text) {
    return parse(name, text == null || text.isBlank() ? byDefault : text);
  }

  private T parse(String spelling, String text) {
    try {
      return parser.apply(text.strip().toLowerCase(Locale.ROOT));
    } catch (IllegalArgumentException expected) {
      throw new IllegalArgumentException(
          "%s must be %s, not \"%s\"".formatted(spelling, expected.getMessage(), text));
    }
  }

  private static String camelCase(String name) {
    StringBuilder camel = new StringBuilder(name);
    for (int dash = camel.indexOf("-"); dash >= 0; dash = camel.indexOf("-")) {
      camel.deleteCharAt(dash).setCharAt(dash, Character.toUpperCase(camel.charAt(dash)));
    }
    return camel.toString();
  }

  private static String variable(String property) {
    return property.replace('.', '_').toUpperCase(Locale.ROOT);
  }
}
