package io.phaseloop.http;

import static io.netty.handler.codec.http.HttpHeaderNames.CONTENT_LENGTH;
import static io.netty.handler.codec.http.HttpHeaderNames.TRANSFER_ENCODING;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import io.netty.handler.codec.http.DefaultHttpHeadersFactory;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import io.netty.handler.codec.http.HttpHeaderValidationUtil;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpHeadersFactory;
import io.netty.util.AsciiString;
import java.util.List;
import java.util.Locale;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The headers or trailers of a message, to read. The case of a name does not matter. */
public final class Headers {
  static final Headers NONE = new Headers(EmptyHttpHeaders.INSTANCE);
  static final AsciiString KEEP_ALIVE = AsciiString.cached("keep-alive");

  /** Netty would let through characters that become a line break when cut to a byte. */
  private static final HttpHeadersFactory CHECKED_HERE =
      DefaultHttpHeadersFactory.headersFactory().withValidation(false);

  private final HttpHeaders fields;

  Headers(HttpHeaders fields) {
    this.fields = fields;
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

  static HttpHeaders newFields() {
    return CHECKED_HERE.newHeaders();
  }

  static boolean isFraming(String name) {
    return CONTENT_LENGTH.contentEqualsIgnoreCase(name)
        || TRANSFER_ENCODING.contentEqualsIgnoreCase(name);
  }

  static void checkField(String name, String value) {
    if (requireNonNull(name, "name must not be null").isEmpty()) {
      throw new IllegalArgumentException("A header name must not be empty");
    }
    // A character outside Latin-1 becomes a question mark, which no token has.
    int bad =
        HttpHeaderValidationUtil.validateToken(new AsciiString(name.getBytes(ISO_8859_1), false));
    if (bad >= 0) {
      throw new IllegalArgumentException(
          "A header name must be an HTTP token, but has U+%04X after \"%s\""
              .formatted((int) name.charAt(bad), name.substring(0, bad)));
    }
    checkText(name, requireNonNull(value, "value must not be null"));
  }

  /** Refuses what would not stay text on one line of a head. */
  static void checkText(String name, String text) {
    char[] chars = text.toCharArray();
    for (int i = 0; i < chars.length; i++) {
      char c = chars[i];
      if ((c < ' ' && c != '\t') || c == 0x7f || c > 0xff) {
        throw new IllegalArgumentException(
            ("The value of %s has U+%04X at index %d. It must be Latin-1 with no line break or"
                    + " other control character: encode it first")
                .formatted(name, (int) c, i));
      }
    }
  }
}
