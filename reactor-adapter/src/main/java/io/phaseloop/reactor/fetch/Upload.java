package io.phaseloop.reactor.fetch;

import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.phaseloop.SystemException;
import io.phaseloop.http.Url;
import io.phaseloop.stream.AbstractWritableStream;
import io.phaseloop.stream.Callback;
import io.phaseloop.stream.HighWaterMark;
import io.phaseloop.stream.ReadableStream;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The sink of a request body that is a stream. It writes a chunk at a time, where Reactor Netty
 * would take 128 ahead, and all of a {@code DELETE}'s. The loop's thread owns it.
 */
final class Upload extends AbstractWritableStream<ByteBuffer> {
  static final long UNSTATED = -1;

  private final FetchExchange exchange;
  private final Url url;
  private final long announced;
  private long length;

  /** Null until the head has left. */
  private @Nullable Channel channel;

  /** A write or the end that was asked for before the head had left, to be run afterwards. */
  private Runnable early = () -> {};

  Upload(FetchExchange exchange, Url url, long announced) {
    super(HighWaterMark.bytes());
    this.exchange = exchange;
    this.url = url;
    this.announced = announced;
  }

  /** Closes a body that will not be sent. The call reports why, so its own error is dropped. */
  static void discard(@Nullable ReadableStream<ByteBuffer> source) {
    if (source != null) {
      source.onError(error -> {});
      source.destroy();
    }
  }

  void begin(Channel connection) {
    channel = connection;
    Runnable step = early;
    early = () -> {};
    step.run();
  }

  @Override
  protected void doWrite(ByteBuffer chunk, Callback done) throws SystemException {
    length += chunk.remaining();
    if (announced != UNSTATED && length > announced) {
      throw Failures.wrongLength(announced, "at least " + length, url);
    }
    whenBegun(() -> send(chunk, done));
  }

  @Override
  protected void doFinal(Callback done) throws SystemException {
    if (length < announced) {
      throw Failures.wrongLength(announced, Long.toString(length), url);
    }
    whenBegun(done::done);
  }

  private void whenBegun(Runnable step) {
    if (channel == null) {
      early = step;
    } else {
      step.run();
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The listener has the outcome.
  private void send(ByteBuffer chunk, Callback done) {
    if (channel == null || isDestroyed() || !chunk.hasRemaining()) {
      done.done();
      return;
    }
    exchange.awaitServer();
    channel
        .writeAndFlush(new DefaultHttpContent(Unpooled.wrappedBuffer(chunk)))
        .addListener(
            written -> {
              if (written.isSuccess()) {
                exchange.awaitSource();
              } else {
                exchange.broke(written.cause(), "write");
              }
              done.done();
            });
  }
}
