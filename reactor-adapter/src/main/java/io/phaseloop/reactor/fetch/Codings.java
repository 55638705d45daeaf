package io.phaseloop.reactor.fetch;

import io.phaseloop.SystemException;
import io.phaseloop.http.Url;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.stream.TransformStream;
import io.phaseloop.zlib.Zlib;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A response's {@code Content-Encoding}, in the order in which it is undone. */
record Codings(List<String> names) {
  static final String ACCEPTED = "gzip, deflate";

  private static final Codings NONE = new Codings(List.of());
  private static final int MOST = 5;
  private static final int ZLIB_METHOD = 8;

  /** As in Node, a body with a coding that is not known is passed on as it came. */
  static Codings of(@Nullable String header, Url url) throws SystemException {
    if (header == null) {
      return NONE;
    }
    List<String> names = new ArrayList<>();
    for (String each : header.toLowerCase(Locale.ROOT).split(",", -1)) {
      switch (each.strip()) {
        case "gzip", "x-gzip", "deflate" -> names.add(0, each.strip());
        case "", "identity" -> {}
        default -> {
          return NONE;
        }
      }
    }
    if (names.size() > MOST) {
      throw Failures.of("EPROTO", "the body is compressed more than " + MOST + " times", url);
    }
    return new Codings(names);
  }

  /** What there is to undo depends on how the body begins, so the stages may have to wait. */
  ReadableStream<ByteBuffer> decode(Body raw) {
    if (names.isEmpty()) {
      return raw;
    }
    if (raw.hasBegun()) {
      return stagesFor(raw);
    }
    TransformStream<ByteBuffer, ByteBuffer> plain = TransformStream.passThrough();
    plain.onClose(raw::destroy);
    raw.whenBegun(() -> stagesFor(raw).pipeThrough(plain));
    return plain;
  }

  /** A body with no bytes, such as a {@code HEAD}'s, has nothing to undo. */
  private ReadableStream<ByteBuffer> stagesFor(Body raw) {
    if (raw.isDestroyed() || raw.firstByte < 0) {
      return raw;
    }
    // Some servers send deflate data without zlib's header, and only its first byte tells.
    boolean headerless = names.get(0).equals("deflate") && (raw.firstByte & 0x0F) != ZLIB_METHOD;
    ReadableStream<ByteBuffer> stream = headerless ? raw.pipeThrough(Zlib.createInflateRaw()) : raw;
    for (String name : names.subList(headerless ? 1 : 0, names.size())) {
      stream =
          stream.pipeThrough(name.equals("deflate") ? Zlib.createInflate() : Zlib.createGunzip());
    }
    return stream;
  }
}
