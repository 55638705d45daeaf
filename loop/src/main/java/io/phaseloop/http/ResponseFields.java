package io.phaseloop.http;

import io.netty.handler.codec.http.DefaultHttpHeadersFactory;
import io.netty.handler.codec.http.HttpHeaders;
import java.util.Arrays;

/** The headers or the trailers of a response, in order. Not thread-safe. */
final class ResponseFields {
  private static final Field[] NONE = {};
  private static final int FIRST_CAPACITY = 4;

  private Field[] fields = NONE;
  private int size;
  private int kinds;

  void add(Field field) {
    if (size == fields.length) {
      fields = size == 0 ? new Field[FIRST_CAPACITY] : Arrays.copyOf(fields, 2 * size);
    }
    fields[size++] = field;
    kinds |= field.kind;
  }

  void remove(String name) {
    int before = size;
    size = 0;
    kinds = 0;
    for (int i = 0; i < before; i++) {
      if (!fields[i].name.equalsIgnoreCase(name)) {
        add(fields[i]);
      }
    }
  }

  /** Whether a field has any of these bits of {@link Field}. */
  boolean has(int kind) {
    return (kinds & kind) != 0;
  }

  /** The Content-Length, or {@link HeadWriter#UNSTATED}. */
  long length() {
    for (int i = 0; has(Field.LENGTH) && i < size; i++) {
      if (fields[i].kind == Field.LENGTH) {
        return Long.parseLong(fields[i].value);
      }
    }
    return HeadWriter.UNSTATED;
  }

  void writeTo(WriteBatch out, int kindsLeftOut) {
    for (int i = 0; i < size; i++) {
      if ((fields[i].kind & kindsLeftOut) == 0) {
        out.add(fields[i].line);
      }
    }
  }

  Headers toHeaders() {
    HttpHeaders copy =
        DefaultHttpHeadersFactory.headersFactory().withValidation(false).newHeaders();
    for (int i = 0; i < size; i++) {
      copy.add(fields[i].name, fields[i].value);
    }
    return new Headers(copy);
  }
}
