package io.phaseloop.stream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.CodedError;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;

/** Streams that a test drives by hand, and a record of what they do. */
abstract class StreamFixture {
  final RuntimeException failure = new RuntimeException("X");
  final List<String> events = Collections.synchronizedList(new ArrayList<>());

  static ByteBuffer bytes(String text) {
    return ByteBuffer.wrap(text.getBytes(UTF_8));
  }

  static String text(Object chunk) {
    return chunk instanceof ByteBuffer bytes
        ? UTF_8.decode(bytes.duplicate()).toString()
        : String.valueOf(chunk);
  }

  static String name(Throwable error) {
    return error instanceof CodedError coded
        ? coded.code().replace("ERR_STREAM_", "")
        : error.getMessage();
  }

  /** Runs each step after the ticks and microtasks of the one before. */
  static void later(Runnable... steps) {
    for (Runnable step : steps) {
      Loop.current().setImmediate(step);
    }
  }

  void log(Object event) {
    events.add(String.valueOf(event));
  }

  /** Checks the events since the last check, given with commas between. */
  void expect(String expected) {
    assertThat(String.join(", ", events)).isEqualTo(expected);
    events.clear();
  }

  Callback callback(String name) {
    return error -> log(error == null ? name : name + " " + name(error));
  }

  void outcome(Promise<?> promise) {
    promise.whenSettled(value -> log("done"), error -> log("failed " + name(error)));
  }

  <S extends LoopStream> S watch(S stream) {
    return watch("", stream);
  }

  <S extends LoopStream> S watch(String prefix, S stream) {
    if (stream instanceof ReadableStream<?> readable) {
      readable.onEnd(() -> log(prefix + "end"));
    }
    if (stream instanceof WritableStream<?> writable) {
      writable.onDrain(() -> log(prefix + "drain"));
      writable.onFinish(() -> log(prefix + "finish"));
    }
    stream.onError(error -> log(prefix + "error " + name(error)));
    stream.onClose(() -> log(prefix + "close"));
    return stream;
  }

  void logData(ReadableStream<?> stream) {
    stream.onData(chunk -> log("data " + text(chunk)));
  }

  /** An object source with these chunks, and its end, in the buffer. */
  static Source<String> ended(String... chunks) {
    Source<String> source = new Source<>(HighWaterMark.objects());
    for (String chunk : chunks) {
      source.push(chunk);
    }
    source.pushEnd();
    return source;
  }

  /** A source that the test pushes to. */
  static class Source<T> extends ReadableStream<T> {
    int reads;

    Source(HighWaterMark<? super T> mark) {
      super(mark);
    }

    @Override
    protected void doRead() throws Exception {
      reads++;
    }
  }

  /** A sink that completes a write when the test says so. */
  class HeldSink<T> extends AbstractWritableStream<T> {
    private Callback pending;

    HeldSink(HighWaterMark<? super T> mark) {
      super(mark);
    }

    @Override
    protected void doWrite(T chunk, Callback done) throws Exception {
      take("write(" + text(chunk) + ")", done);
    }

    void take(String event, Callback done) {
      log(event);
      pending = done;
    }

    void takeAll(List<T> chunks, Callback done) {
      take(
          chunks.stream().map(StreamFixture::text).collect(Collectors.joining(" ", "writev(", ")")),
          done);
    }

    void ack() {
      pending.done();
    }

    void fail() {
      pending.done(failure);
    }
  }

  /** A sink that completes each write inside the call. */
  class SyncSink<T> extends HeldSink<T> {
    SyncSink(HighWaterMark<? super T> mark) {
      super(mark);
    }

    @Override
    void take(String event, Callback done) {
      super.take(event, done);
      done.done();
    }
  }
}
