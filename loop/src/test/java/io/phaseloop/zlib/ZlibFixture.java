package io.phaseloop.zlib;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.phaseloop.Loop;
import io.phaseloop.stream.ByteStreams;
import io.phaseloop.stream.DuplexStream;
import io.phaseloop.stream.ReadableStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import java.util.zip.Inflater;
import java.util.zip.InflaterInputStream;

/** Sample data, the JDK's streams as the reference, and a record of what a stage does. */
final class ZlibFixture {
  private ZlibFixture() {}

  /** Words from a small vocabulary, so that matches cross every block boundary. */
  static byte[] text(int length, long seed) {
    Random random = new Random(seed);
    StringBuilder text = new StringBuilder();
    while (text.length() < length) {
      text.append(Integer.toString(random.nextInt(2000) * 7919, 36)).append(' ');
    }
    return text.substring(0, length).getBytes(UTF_8);
  }

  static byte[] noise(int length) {
    byte[] bytes = new byte[length];
    new Random(length).nextBytes(bytes);
    return bytes;
  }

  static byte[] bytes(ByteBuffer buffer) {
    byte[] bytes = new byte[buffer.remaining()];
    buffer.duplicate().get(bytes);
    return bytes;
  }

  static byte[] join(byte[]... parts) {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    Arrays.stream(parts).forEach(all::writeBytes);
    return all.toByteArray();
  }

  static byte[] gzipped(String text) throws IOException {
    return jdkCompress(Format.GZIP, text.getBytes(UTF_8));
  }

  static byte[] jdkCompress(Format format, byte[] data) throws IOException {
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    try (OutputStream out =
        format == Format.GZIP
            ? new GZIPOutputStream(packed)
            : new DeflaterOutputStream(packed, new Deflater(6, format == Format.RAW))) {
      out.write(data);
    }
    return packed.toByteArray();
  }

  static byte[] jdkDecompress(Format format, byte[] packed) throws IOException {
    InputStream source = new ByteArrayInputStream(packed);
    try (InputStream in =
        format == Format.GZIP
            ? new GZIPInputStream(source)
            : new InflaterInputStream(source, new Inflater(format == Format.RAW))) {
      return in.readAllBytes();
    }
  }

  static List<ByteBuffer> cut(byte[] data, int size) {
    List<ByteBuffer> chunks = new ArrayList<>();
    for (int at = 0; at < data.length; at += size) {
      chunks.add(ByteBuffer.wrap(data, at, Math.min(size, data.length - at)));
    }
    return chunks;
  }

  static byte[] through(
      List<ByteBuffer> chunks, Supplier<? extends DuplexStream<ByteBuffer, ByteBuffer>> stage) {
    return bytes(
        Loop.runAndGet(
            loop ->
                ByteStreams.readAll(
                    ReadableStream.from(chunks).pipeThrough(stage.get()), Integer.MAX_VALUE)));
  }

  /** The events of gunzip for these chunks, with data events in a row joined. */
  static List<String> gunzipEvents(byte[]... chunks) {
    List<String> events = new ArrayList<>();
    Loop.run(
        loop -> {
          var gunzip = Zlib.createGunzip();
          gunzip.onData(
              chunk -> {
                String before = events.isEmpty() ? "data " : events.remove(events.size() - 1);
                events.add(before + UTF_8.decode(chunk));
              });
          gunzip.onFinish(() -> events.add("finish"));
          gunzip.onEnd(() -> events.add("end"));
          gunzip.onError(error -> events.add(error.getMessage()));
          gunzip.onClose(() -> events.add("close"));
          Arrays.stream(chunks).map(ByteBuffer::wrap).forEach(gunzip::write);
          gunzip.end();
        });
    return events;
  }

  /** Counts the deflaters and inflaters that have not been ended. */
  static final class CountingCodecs extends ZlibOptions.Codecs {
    final AtomicInteger live = new AtomicInteger();
    final AtomicInteger peak = new AtomicInteger();

    @Override
    Deflater newDeflater(int level) {
      peak.accumulateAndGet(live.incrementAndGet(), Math::max);
      return new Deflater(level, true) {
        @Override
        public void end() {
          super.end();
          live.decrementAndGet();
        }
      };
    }

    @Override
    Inflater newInflater(boolean raw) {
      peak.accumulateAndGet(live.incrementAndGet(), Math::max);
      return new Inflater(raw) {
        @Override
        public void end() {
          super.end();
          live.decrementAndGet();
        }
      };
    }
  }
}
