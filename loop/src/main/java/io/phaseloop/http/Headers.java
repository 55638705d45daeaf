package io.phaseloop.http;

import static java.util.Objects.requireNonNull;

import io.netty.handler.codec.http.DefaultHttpHeadersFactory;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpHeadersFactory;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The headers or trailers of a message, to read. The case of a name does not matter. */
public final class Headers {
  static final Headers NONE = new Headers(EmptyHttpHeaders.INSTANCE);
  private static final HttpHeadersFactory UNCHECKED =
      DefaultHttpHeadersFactory.headersFactory().withValidation(false);

  private final HttpHeaders fields;

  Headers(HttpHeaders fields) {
    this.fields = fields;
  }

  /** A copy of these lines, which are not checked. */
  public static Headers of(Iterable<? extends Map.Entry<String, String>> lines) {
    HttpHeaders copy = UNCHECKED.newHeaders();
    requireNonNull(lines, "lines must not be null")
        .forEach(line -> copy.add(line.getKey(), line.getValue()));
    return new Headers(copy);
  }

  /** The value, or null. Several are joined with a comma, or for cookies with a semicolon. */
  public @Nullable String get(String name) {
    List<String> values = fields.getAll(name);
    return switch (values.size()) {
      case 0 -> null;
      case 1 -> values.get(0);
      default -> String.join(name.equalsIgnoreCase("cookie") ? "; " : ", ", values);
    };
  }

  /** The value of each line with this name, in order. */
  public List<String> getAll(String name) {
    return List.copyOf(fields.getAll(name));
  }

  public boolean has(String name) {
    return fields.contains(name);
  }

  /** The names in lower case, each once, in order. */
  public List<String> names() {
    return fields.entries().stream()
        .map(field -> field.getKey().toLowerCase(Locale.ROOT))
        .distinct()
        .toList();
  }

  /** Gives each line in order, with its name as it was written: Node's {@code rawHeaders}. */
  public void forEach(BiConsumer<? super String, ? super String> action) {
    fields.entries().forEach(field -> action.accept(field.getKey(), field.getValue()));
  }

  @Override
  public String toString() {
    return "Headers" + fields.entries();
  }
}
