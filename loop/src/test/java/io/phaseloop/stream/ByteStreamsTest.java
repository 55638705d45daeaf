package io.phaseloop.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ByteStreamsTest extends StreamFixture {
  @Test
  void readAllTakesExactlyItsLimitAndRefusesMore() {
    List<ByteBuffer> chunks = List.of(bytes("ab"), bytes(""), bytes("c"), bytes("de"));
    ByteBuffer all = Loop.runAndGet(loop -> ByteStreams.readAll(ReadableStream.from(chunks), 5));
    assertThat(text(all)).isEqualTo("abcde");
    Loop.run(loop -> outcome(ByteStreams.readAll(watch(ReadableStream.from(chunks)), 2)));
    expect("error ERR_BUFFER_TOO_LARGE, close, failed ERR_BUFFER_TOO_LARGE");
  }

  @Test
  void inputAndOutputStreamsAreUsedOffTheLoopAndClosed() {
    byte[] data = new byte[300_001];
    new Random(1).nextBytes(data);
    Thread loopThread = Thread.currentThread();
    var in =
        new ByteArrayInputStream(data) {
          @Override
          public synchronized int read(byte[] into, int offset, int length) {
            assertThat(Thread.currentThread()).isNotSameAs(loopThread);
            return super.read(into, offset, pos % 2 == 0 ? length : 1001);
          }

          @Override
          public void close() {
            log("in closed");
          }
        };
    var out =
        new ByteArrayOutputStream() {
          @Override
          public void close() {
            log("out closed " + (Thread.currentThread() != loopThread));
          }
        };
    in.skip(1);
    Loop.run(
        loop -> {
          WritableStream<ByteBuffer> sink = WritableStream.from(out);
          sink.write(ByteBuffer.allocateDirect(1).put(0, data[0]));
          outcome(ReadableStream.from(in).pipeTo(sink));
        });
    assertThat(events).containsExactlyInAnyOrder("in closed", "out closed true", "done");
    assertThat(out.toByteArray()).isEqualTo(data);
  }

  @Test
  void aReadThatNeverReturnsDoesNotKeepTheLoopAliveAfterDestroy() {
    CompletableFuture<Integer> never = new CompletableFuture<>();
    Loop.run(
        loop -> {
          var source =
              ReadableStream.from(
                  new InputStream() {
                    @Override
                    public int read() {
                      return never.join();
                    }

                    @Override
                    public int read(byte[] into, int offset, int length) {
                      return read();
                    }
                  });
          logData(watch(source));
          later(source::destroy);
        });
    never.complete(-1);
    expect("close");
  }

  @Test
  void aFailedWriteIsAnErrorEvenBehindAPrintStream() {
    OutputStream full =
        new OutputStream() {
          @Override
          public void write(int value) throws IOException {
            throw new IOException("full");
          }
        };
    for (OutputStream out : List.of(full, new PrintStream(full))) {
      Loop.run(
          loop ->
              outcome(ReadableStream.from(List.of(bytes("a"))).pipeTo(WritableStream.from(out))));
    }
    expect("failed full, failed The PrintStream could not be written; it does not say why");
  }
}
